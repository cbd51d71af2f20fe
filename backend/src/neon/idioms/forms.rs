//! The forms of the instructions that widen, narrow, or combine the lanes of one register.

use super::super::form::{Forms, declare};

pub(in super::super) fn forms(forms: &mut Forms) {
    declare! { forms;
        for ($W $N) in [(H8 B8) (S4 H4) (D2 S2)]
        [saddl uaddl ssubl usubl] (d: Out($W), n: In($N), m: In($N)) => (V(d).$W, V(n).$N, V(m).$N);
        for ($W $N) in [(H8 B16) (S4 H8) (D2 S4)]
        [saddl2 uaddl2 ssubl2 usubl2] (d: Out($W), n: In($N), m: In($N)) => (V(d).$W, V(n).$N, V(m).$N);
        for ($W $N) in [(H8 B8) (S4 H4) (D2 S2)]
        [saddw uaddw ssubw usubw] (d: Out($W), n: In($W), m: In($N)) => (V(d).$W, V(n).$W, V(m).$N);
        for ($W $N) in [(H8 B16) (S4 H8) (D2 S4)]
        [saddw2 uaddw2 ssubw2 usubw2] (d: Out($W), n: In($W), m: In($N)) => (V(d).$W, V(n).$W, V(m).$N);
        for ($W $N) in [(H8 B8) (S4 H4) (D2 S2)]
        [smlal umlal smlsl umlsl] (d: InOut($W), n: In($N), m: In($N)) => (V(d).$W, V(n).$N, V(m).$N);
        for ($W $N) in [(H8 B16) (S4 H8) (D2 S4)]
        [smlal2 umlal2 smlsl2 umlsl2] (d: InOut($W), n: In($N), m: In($N)) => (V(d).$W, V(n).$N, V(m).$N);

        for ($W $N) in [(H8 B8) (S4 H4) (D2 S2)] [sqxtun] (d: Out($N), n: In($W)) => (V(d).$N, V(n).$W);
        for ($W $N) in [(H8 B16) (S4 H8) (D2 S4)] [sqxtn2 uqxtn2 sqxtun2] (d: InOut($N), n: In($W)) => (V(d).$N, V(n).$W);
        for ($W $N $bits) in [(H8 B8 8) (S4 H4 16) (D2 S2 32)]
        [shrn rshrn sqshrn uqshrn sqshrun] (d: Out($N), n: In($W), i: Number(1, $bits)) => (V(d).$N, V(n).$W, i.unsigned());
        for ($W $N $bits) in [(H8 B16 8) (S4 H8 16) (D2 S4 32)]
        [shrn2 rshrn2 sqshrn2 uqshrn2 sqshrun2] (d: InOut($N), n: In($W), i: Number(1, $bits)) => (V(d).$N, V(n).$W, i.unsigned());

        for ($E $T) in [(S S2) (D D2)] [faddp fminp fmaxp] (d: Out($E), n: In($T)) => ($E(d), V(n).$T);
        [addp] (d: Out(D), n: In(D2)) => (D(d), V(n).D2);
        for ($E $T) in [(B B16) (H H8) (S S4)] [addv sminv uminv smaxv umaxv] (d: Out($E), n: In($T)) => ($E(d), V(n).$T);
    }
}
