/// For each point of a grid over the Mandelbrot set, the rounds that it takes to escape, up to `limit`.
kernel mandelbrot(height: size, width: size, limit: i32, rounds: out [i32; height, width]) {
    // Each row is written by one iteration alone, so threads may share the rows.
    parallel for row in 0..height {
        let y = 2.0 * row as f32 / height as f32 - 1.0;
        for column in 0..width {
            let c = complex(3.0 * column as f32 / width as f32 - 2.0, y);
            let mut z = c;
            let mut count = 0;
            while count < limit && z.re * z.re + z.im * z.im <= 4.0 {
                z = z * z + c;
                count += 1;
            }
            rounds[row, column] = count;
        }
    }
}

// nc run examples/mandelbrot.nc height=4 width=8 limit=50
