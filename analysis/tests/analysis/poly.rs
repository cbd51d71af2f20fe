use cranelift_entity::EntityRef;
use nc_analysis::{Facts, Poly};
use nc_dialects::{Function, Value};

#[test]
fn equal_polynomials_have_one_form() {
    let [a, b] = [0, 1].map(|number| Poly::symbol(Value::new(number)));
    let product = (&a + &b).times(&(&a - &b)).unwrap();
    assert_eq!(product, a.times(&a).unwrap() - &b.times(&b).unwrap());
    assert_eq!((&product - &product + 7).as_constant(), Some(7));
    let flat = a.times(&b).unwrap() + &b + &a + 3;
    assert_eq!(flat.split(Value::new(1)), (a.clone() + 1, a + 3));
}

#[test]
fn products_are_capped() {
    let a = Poly::symbol(Value::new(0));
    assert_eq!((0..8).try_fold(a.clone(), |power, _| power.times(&a)), None);
    assert_eq!(a.scaled(i64::MAX).unwrap().scaled(i64::MAX), None);
}

#[test]
fn a_long_chain_of_values_needs_no_deep_recursion() {
    let link = |k| format!("%s{k} = add %v{k}, %k : i64\n%v{} = rem %s{k}, %seven : i64\n", k + 1);
    let chain: String = (0..20_000).map(link).collect();
    let text = format!(
        "numeric kernel @chain(%v0: i64, %k: i64) {{\n%seven = const 7 : i64\n{chain}%ok = const 0 : i32\nyield %ok\n}}"
    );
    let function: Function = text.parse().unwrap();
    let [.., last, end] = function[function.body].ops[..] else { unreachable!() };
    let bounds = Facts::new(&function).bounds(function[last].results[0], end);
    assert_eq!((bounds.low, bounds.high), (-6, 6));
}
