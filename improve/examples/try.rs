use nc_dialects::Sources;
use nc_improve::{Search, Text, sites};
fn lower(text: &str) -> Option<(Vec<nc_dialects::Function>, Sources)> {
    let mut sources = Sources::default();
    let file = sources.add("a.nc", text);
    let options = nc_frontend::Options { traces_constants: true, ..Default::default() };
    match nc_frontend::compile(&mut sources, file, &options) {
        Ok(m) => Some((m.kernels, sources)),
        Err(e) => {
            println!("ERR {}\n{text}", e[0].message);
            None
        }
    }
}
fn main() {
    std::thread::Builder::new()
        .stack_size(256 << 20)
        .spawn(|| {
            let args: Vec<String> = std::env::args().collect();
            for text in std::fs::read_to_string(&args[1]).unwrap().lines() {
                if args.len() > 2 && !args[2..].iter().any(|a| text.contains(&format!("kernel {a}("))) {
                    continue;
                }
                let Some((kernels, sources)) = lower(text) else { continue };
                println!("== {text}");
                for site in sites(&kernels[0]) {
                    let start = std::time::Instant::now();
                    let mut search = match Search::run(&kernels[0], &sources, &site) {
                        Ok(s) => s,
                        Err(e) => {
                            println!("refused {e}");
                            continue;
                        }
                    };
                    let t = start.elapsed();
                    let (b, a) = search.measure();
                    let a = a.unwrap_or(b);
                    println!(
                        "## {} {:.2} -> {:.2} | {:.2} -> {:.2} | worst {:.0} -> {:.0} | {:.2?} {:.2?}",
                        kernels[0].signature.name,
                        b.all_floats,
                        a.all_floats,
                        b.ordinary,
                        a.ordinary,
                        b.worst,
                        a.worst,
                        t,
                        start.elapsed() - t
                    );
                    if search.form_count() > 0 {
                        match search.text(0, &mut |t| {
                            let s = match t {
                                Text::Edit(e) => e.apply(&sources),
                                Text::Kernel(k) => k.clone(),
                            };
                            lower(&s).map(|(mut k, s)| (k.remove(0), s))
                        }) {
                            Some(Text::Edit(e)) => {
                                println!("{}", e.text.split_whitespace().collect::<Vec<_>>().join(" "))
                            }
                            Some(Text::Kernel(k)) => println!("STANDALONE {k}"),
                            None => println!("NO TEXT"),
                        }
                    }
                }
            }
        })
        .unwrap()
        .join()
        .unwrap();
}
