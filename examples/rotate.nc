// nc run examples/rotate.nc turn=1i z=1,1+2i,-3i

/// Multiplies each point of the complex plane by `turn`.
kernel rotate(n: size, turn: c32, z: mut [c32; n]) {
    z[..] = turn * z;
}
