mod literals;
mod ops;
