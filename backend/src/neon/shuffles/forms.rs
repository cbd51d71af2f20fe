//! The forms of the instructions that move lanes.

use nc_dialects::machine::Touch::Read;

use super::super::form::{Forms, declare};

pub(in super::super) fn forms(forms: &mut Forms) {
    declare! { forms;
        for ($T) in [(B16) (H8) (S4) (D2)]
        [zip1 zip2 uzp1 trn1 trn2] (d: Out($T), n: In($T), m: In($T)) => (V(d).$T, V(n).$T, V(m).$T);
        for ($name $T) in [(rev16 B16) (rev32 B16) (rev32 H8) (rev64 B16) (rev64 H8) (rev64 S4)]
        [$name] (d: Out($T), n: In($T)) => (V(d).$T, V(n).$T);
        [ext] (d: Out(B16), n: In(B16), m: In(B16), i: Number(0, 15)) => (V(d).B16, V(n).B16, V(m).B16, i.unsigned());
        for ($name $field) in [(tbl Out) (tbx InOut)]
        [$name] (d: $field(B16), n: List(Reads, B16, 1), m: In(B16)) => (V(d).B16, {V(n).B16 * 1}, V(m).B16);
        for ($T $E) in [(B16 B) (H8 H) (S4 S) (D2 D)]
        [dup] (d: Out($T), n: Element(Reads, $E)) => (V(d).$T, V(n).$E[n.unsigned()]);
        for ($E) in [(B) (H) (S) (D)]
        [ins] (d: Element(Updates, $E), n: Element(Reads, $E)) => (V(d).$E[d.unsigned()], V(n).$E[n.unsigned()]);
        for ($E $R) in [(B W) (H W) (S W) (D X)] [ins] (d: Element(Updates, $E), n: In($R)) => (V(d).$E[d.unsigned()], $R(n));
        for ($E $R) in [(B W) (H W) (S W) (D X)] [umov] (d: Out($R), n: Element(Reads, $E)) => ($R(d), V(n).$E[n.unsigned()]);
        for ($W $N) in [(H8 B16) (S4 H8) (D2 S4)] [sxtl2 uxtl2] (d: Out($W), n: In($N)) => (V(d).$W, V(n).$N);
        for ($T $bytes) in [(B16 1) (H8 2) (S4 4) (D2 8)]
        [ld1r] (t: List(Writes, $T, 1), a: Bare(Read, $bytes)) => ({V(t).$T * 1}, [XSP(a)]);
    }
}
