mod kernels;
mod literals;
mod ops;
