use "common.nc";
