//! Runs the tests in this directory, on the package as Cargo has just built it. `NC_PYTHON` names the interpreter.

use std::path::Path;
use std::process::Command;

#[test]
fn the_python_tests_pass() {
    let python = std::env::var("NC_PYTHON").unwrap_or("python3".into());
    let probe = Command::new(&python).args(["-c", "import numpy, pytest, dask.array, distributed"]).output();
    if !probe.is_ok_and(|output| output.status.success()) {
        assert!(
            std::env::var_os("NC_REQUIRE_TOOLS").is_none(),
            "`{python}` lacks what is in python/tests/requirements.txt"
        );
        return println!(
            "skipped the Python tests, as `{python}` lacks what is in python/tests/requirements.txt"
        );
    }
    let (own, folder) = (Path::new(env!("CARGO_MANIFEST_DIR")), tempfile::tempdir().unwrap());
    let package = folder.path().join("nc");
    assert!(Command::new("cp").arg("-r").arg(own.join("nc")).arg(&package).status().unwrap().success());
    let library = std::env::current_exe().unwrap().with_file_name("libnc_native.so");
    std::os::unix::fs::symlink(library, package.join("_native.so")).unwrap();
    let mut pytest = Command::new(&python);
    pytest
        .args(["-m", "pytest", "-q", "-p", "no:cacheprovider", "--import-mode=importlib"])
        .arg(own.join("tests"));
    assert!(pytest.current_dir(&folder).env("PYTHONPATH", folder.path()).status().unwrap().success());
}
