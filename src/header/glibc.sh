#!/bin/sh
# Prints glibc.txt afresh: the names that libc.so.6 and libm.so.6 export on x86-64 and on AArch64, but for
# those that C reserves by their spelling. It needs Debian's libc6 and libc6-arm64-cross, on x86-64.
set -eu
for directory in /usr/lib/x86_64-linux-gnu /usr/aarch64-linux-gnu/lib; do
    readelf --wide --dyn-syms "$directory/libc.so.6" "$directory/libm.so.6"
done |
    awk '$1 ~ /^[0-9]+:$/ && $5 != "LOCAL" && $7 != "UND" && $7 != "ABS" { sub(/@.*/, "", $8); print $8 }' |
    grep -v '^_[_A-Z]' | LC_ALL=C sort -u
