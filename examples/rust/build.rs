fn main() {
    nc::build("src/kernels.nc");
}
