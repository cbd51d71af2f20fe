cmake_minimum_required(VERSION 3.25)
project(saxpy C)

# In a project of your own, `nc cmake > cmake/nc.cmake` writes this file.
include(../../cmake/nc.cmake)

nc_add_library(saxpy ../saxpy.nc FP_MODEL precise)
add_executable(call_saxpy ../call_saxpy.c)
target_link_libraries(call_saxpy PRIVATE saxpy)
