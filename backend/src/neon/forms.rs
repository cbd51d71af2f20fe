//! The forms of all instructions but the shuffles.

use nc_dialects::machine::Touch::{Read, Write};

use dynasmrt::DynasmApi as _;

use super::field::{Field, View};
use super::form::{Forms, declare};

/// Repeats rows for each condition, as `$C`.
macro_rules! declare_conditional {
    ($forms:ident; $variable:tt; $(for $variables:tt in $values:tt $names:tt $fields:tt => $syntax:tt;)*) => {
        declare! { $forms; $(
            for $variable in [(eq) (ne) (hs) (lo) (mi) (pl) (hi) (ls) (ge) (lt) (gt) (le)]
            for $variables in $values $names $fields => $syntax;
        )* }
    };
}

pub(super) fn integers(forms: &mut Forms) {
    declare! { forms;
        [nop ret] () => ();
        [blr] (n: In(X)) => (X(n));
        [adrp] (d: Out(X), page: Page) => (X(d), 0);
        for ($V $P) in [(Wsp WSP) (Xsp XSP)]
        [add sub] (d: Out($V), n: In($V), i: Number(0, 4095)) => ($P(d), $P(n), i.unsigned());
        for ($V $P) in [(Wsp WSP) (Xsp XSP)]
        [add sub] (d: Out($V), n: In($V), i: Number(0, 4095), s: Shift("lsl", 12, 12, 1)) => ($P(d), $P(n), i.unsigned(), LSL 12);
        for ($V $P) in [(Wsp WSP) (Xsp XSP)]
        [cmp cmn] (n: In($V), i: Number(0, 4095)) => ($P(n), i.unsigned());
        [subs] (d: Out(X), n: In(Xsp), i: Number(0, 4095)) => (X(d), XSP(n), i.unsigned());
        [subs] (d: Out(X), n: In(X), m: In(X)) => (X(d), X(n), X(m));
        [and orr eor] (d: Out(W), n: In(W), i: Logical(W)) => (WSP(d), W(n), i.unsigned());
        [and orr eor] (d: Out(Xsp), n: In(X), i: Logical(X)) => (XSP(d), X(n), i.bits());
        [tst] (n: In(W), i: Logical(W)) => (W(n), i.unsigned());
        [tst] (n: In(X), i: Logical(X)) => (X(n), i.bits());
        for ($R $top) in [(W 31) (X 63)]
        [lsl lsr asr] (d: Out($R), n: In($R), i: Number(0, $top)) => ($R(d), $R(n), i.unsigned());
        for ($R $top) in [(W 16) (X 48)]
        [movz movn] (d: Out($R), i: Number(0, 0xffff), s: Shift("lsl", 16, $top, 16)) => ($R(d), i.unsigned(), LSL s.unsigned());
        for ($R $top) in [(W 16) (X 48)]
        [movk] (d: InOut($R), i: Number(0, 0xffff), s: Shift("lsl", 16, $top, 16)) => ($R(d), i.unsigned(), LSL s.unsigned());
        for ($R) in [(W) (X)] [movz movn] (d: Out($R), i: Number(0, 0xffff)) => ($R(d), i.unsigned());
        for ($R) in [(W) (X)] [mov mvn neg clz rbit] (d: Out($R), n: In($R)) => ($R(d), $R(n));
        for ($R) in [(W) (X)] [cmp tst] (n: In($R), m: In($R)) => ($R(n), $R(m));
        for ($R) in [(W) (X)]
        [add sub and orr eor bic orn mul sdiv udiv lsl lsr asr] (d: Out($R), n: In($R), m: In($R)) => ($R(d), $R(n), $R(m));
        for ($R $top) in [(W 31) (X 63)] for ($S $s) in [(LSL "lsl") (LSR "lsr") (ASR "asr")]
        [add sub and orr eor] (d: Out($R), n: In($R), m: In($R), s: Shift($s, 0, $top, 1)) => ($R(d), $R(n), $R(m), $S s.unsigned());
        for ($S $s) in [(SXTW "sxtw") (UXTW "uxtw")]
        [add sub] (d: Out(Xsp), n: In(Xsp), m: In(W), s: Shift($s, 0, 4, 1)) => (XSP(d), XSP(n), W(m), $S s.unsigned());
        for ($R) in [(W) (X)] [madd msub] (d: Out($R), n: In($R), m: In($R), a: In($R)) => ($R(d), $R(n), $R(m), $R(a));
        [smulh umulh] (d: Out(X), n: In(X), m: In(X)) => (X(d), X(n), X(m));
        [smull umull] (d: Out(X), n: In(W), m: In(W)) => (X(d), W(n), W(m));
        [sxtb sxth uxtb uxth] (d: Out(W), n: In(W)) => (W(d), W(n));
        [sxtb sxth sxtw] (d: Out(X), n: In(W)) => (X(d), W(n));
        for ($R) in [(W) (X)] [cneg] (d: Out($R), n: In($R), c: Keyword("lt")) => ($R(d), $R(n), lt);
    }
    declare_conditional! { forms; ($C);
        for ($R) in [(W) (X)] [csel] (d: Out($R), n: In($R), m: In($R), c: Keyword(stringify!($C))) => ($R(d), $R(n), $R(m), $C);
        for ($R) in [(S) (D)] [fcsel] (d: Out($R), n: In($R), m: In($R), c: Keyword(stringify!($C))) => ($R(d), $R(n), $R(m), $C);
        for ($R) in [(W)] [cset] (d: Out($R), c: Keyword(stringify!($C))) => ($R(d), $C);
    }
}

/// Declares a load or a store with each kind of address. A number after a bare one is added to its base
/// afterwards.
macro_rules! declare_access {
    ($forms:ident; $($name:tt $unscaled:tt $field:tt $touch:tt [$(($R:tt $bytes:tt))*];)*) => {
        declare! { $forms; $($(
            [$name] (t: $field($R), a: Scaled($touch, $bytes)) => ($R(t), [XSP(a), a.unsigned()]);
            [$name] (t: $field($R), a: Indexed($touch, $bytes)) => ($R(t), [XSP(a), X(a.index), LSL a.unsigned()]);
            [$name] (t: $field($R), a: Bare($touch, $bytes), i: Number(-256, 255)) => ($R(t), [XSP(a)], i.signed());
            [$unscaled] (t: $field($R), a: Unscaled($touch, $bytes)) => ($R(t), [XSP(a), a.signed()]);
        )*)* }
    };
}

pub(super) fn accesses(forms: &mut Forms) {
    declare_access! { forms;
        ldr ldur Out Read [(W 4) (X 8) (B 1) (H 2) (S 4) (D 8) (Q 16)];
        str stur In Write [(W 4) (X 8) (B 1) (H 2) (S 4) (D 8) (Q 16)];
        ldrb ldurb Out Read [(W 1)];
        ldrh ldurh Out Read [(W 2)];
        strb sturb In Write [(W 1)];
        strh sturh In Write [(W 2)];
        ldrsb ldursb Out Read [(W 1) (X 1)];
        ldrsh ldursh Out Read [(W 2) (X 2)];
        ldrsw ldursw Out Read [(X 4)];
    }
    declare! { forms;
        for ($R $bytes) in [(W 4) (X 8) (S 4) (D 8) (Q 16)] for ($name $field $touch) in [(ldp Out Read) (stp In Write)]
        [$name] (t: $field($R), u: $field($R), a: Paired($touch, $bytes)) => ($R(t), $R(u), [XSP(a), a.signed()]);
        for ($R $bytes) in [(W 4) (X 8) (S 4) (D 8) (Q 16)] for ($name $field $touch) in [(ldp Out Read) (stp In Write)]
        [$name] (t: $field($R), u: $field($R), a: Bare($touch, 2 * $bytes), i: Multiple(-64 * $bytes, 63 * $bytes, $bytes))
            => ($R(t), $R(u), [XSP(a)], i.signed());
        [prfum] (k: Keyword("pldl1keep"), a: Bare(Read, 1)) => (0, [XSP(a)]);
    }
}

pub(super) fn floats(forms: &mut Forms) {
    declare! { forms;
        for ($F) in [(S) (D)]
        [fadd fsub fmul fnmul fdiv fmin fmax fabd] (d: Out($F), n: In($F), m: In($F)) => ($F(d), $F(n), $F(m));
        for ($T) in [(S4) (D2)]
        [fadd fsub fmul fdiv fmin fmax fabd fcmeq fcmge fcmgt facge facgt] (d: Out($T), n: In($T), m: In($T)) => (V(d).$T, V(n).$T, V(m).$T);
        for ($F) in [(S) (D)]
        [fneg fabs fsqrt frecpe frsqrte frintm frintp frintz frinta frintn] (d: Out($F), n: In($F)) => ($F(d), $F(n));
        for ($T) in [(S4) (D2)]
        [fneg fabs fsqrt frecpe frsqrte frintm frintp frintz frinta frintn scvtf ucvtf fcvtzs fcvtzu] (d: Out($T), n: In($T)) => (V(d).$T, V(n).$T);
        for ($F) in [(S) (D)]
        [fmadd fmsub fnmadd fnmsub] (d: Out($F), n: In($F), m: In($F), a: In($F)) => ($F(d), $F(n), $F(m), $F(a));
        for ($T) in [(S4) (D2)] [fmla fmls] (d: InOut($T), n: In($T), m: In($T)) => (V(d).$T, V(n).$T, V(m).$T);
        for ($T $E) in [(S4 S) (D2 D)]
        [fmla fmls] (d: InOut($T), n: In($T), m: Element(Reads, $E)) => (V(d).$T, V(n).$T, V(m).$E[m.unsigned()]);
        for ($T $E) in [(S4 S) (D2 D)]
        [fmul] (d: Out($T), n: In($T), m: Element(Reads, $E)) => (V(d).$T, V(n).$T, V(m).$E[m.unsigned()]);
        for ($F) in [(S) (D)] [fcmp] (n: In($F), m: In($F)) => ($F(n), $F(m));
        for ($F) in [(S) (D)] [fcmp] (n: In($F), zero: Number(0, 0)) => ($F(n), 0.0);
        for ($F) in [(S) (D)] for ($R) in [(W) (X)] [scvtf ucvtf] (d: Out($F), n: In($R)) => ($F(d), $R(n));
        for ($F) in [(S) (D)] for ($R) in [(W) (X)] [fcvtzs fcvtzu] (d: Out($R), n: In($F)) => ($R(d), $F(n));
        for ($D $N) in [(S D) (D S)] [fcvt] (d: Out($D), n: In($N)) => ($D(d), $N(n));
        for ($D $N) in [(D2 S2) (S4 H4)] [fcvtl] (d: Out($D), n: In($N)) => (V(d).$D, V(n).$N);
        [fcvtn] (d: Out(S2), n: In(D2)) => (V(d).S2, V(n).D2);
        for ($D $N) in [(S W) (W S) (D X) (X D)] [fmov] (d: Out($D), n: In($N)) => ($D(d), $N(n));
        for ($T) in [(S4) (D2)] [fmov] (d: Out($T), i: Float) => (V(d).$T, i.float());
    }
    declare! { forms;
        [mrs] (d: Out(X), r: Keyword("fpcr")) => (X(d), super::environment::FPCR);
        [mrs] (d: Out(X), r: Keyword("fpsr")) => (X(d), super::environment::FPSR);
        [msr] (r: Keyword("fpcr"), n: In(X)) => (super::environment::FPCR, X(n));
        [msr] (r: Keyword("fpsr"), n: In(X)) => (super::environment::FPSR, X(n));
    }
    // dynasm lacks this form.
    forms.add("fcvtn", &[Field::Out(View::H4), Field::In(View::S4)], |assembler, arguments| {
        let [to, from] = [0, 1].map(|position| u32::from(arguments[position].register));
        assembler.push_u32(0x0e21_6800 | from << 5 | to);
    });
}

pub(super) fn vectors(forms: &mut Forms) {
    declare! { forms;
        [mov mvn cnt] (d: Out(B16), n: In(B16)) => (V(d).B16, V(n).B16);
        [and orr eor bic orn] (d: Out(B16), n: In(B16), m: In(B16)) => (V(d).B16, V(n).B16, V(m).B16);
        [bsl bit bif] (d: InOut(B16), n: In(B16), m: In(B16)) => (V(d).B16, V(n).B16, V(m).B16);
        for ($T) in [(B16) (H8) (S4) (D2)]
        [add sub sqadd uqadd sqsub uqsub sshl ushl cmeq cmtst cmgt cmge cmhi cmhs uzp2]
            (d: Out($T), n: In($T), m: In($T)) => (V(d).$T, V(n).$T, V(m).$T);
        for ($T) in [(B16) (H8) (S4)]
        [mul smin umin smax umax sabd uabd] (d: Out($T), n: In($T), m: In($T)) => (V(d).$T, V(n).$T, V(m).$T);
        for ($T) in [(B16) (H8) (S4)] [mla mls saba uaba] (d: InOut($T), n: In($T), m: In($T)) => (V(d).$T, V(n).$T, V(m).$T);
        [umaxp] (d: Out(S4), n: In(S4), m: In(S4)) => (V(d).S4, V(n).S4, V(m).S4);
        for ($T) in [(B16) (H8) (S4) (D2)] [neg abs] (d: Out($T), n: In($T)) => (V(d).$T, V(n).$T);
        for ($T) in [(B16) (H8) (S4)] [clz] (d: Out($T), n: In($T)) => (V(d).$T, V(n).$T);
        [addv] (d: Out(B), n: In(B8)) => (B(d), V(n).B8);
        for ($T $bits) in [(B16 8) (H8 16) (S4 32) (D2 64)]
        [shl] (d: Out($T), n: In($T), i: Number(0, $bits - 1)) => (V(d).$T, V(n).$T, i.unsigned());
        for ($T $bits) in [(B16 8) (H8 16) (S4 32) (D2 64)]
        [sshr ushr] (d: Out($T), n: In($T), i: Number(1, $bits)) => (V(d).$T, V(n).$T, i.unsigned());
        for ($T $bits) in [(B16 8) (H8 16) (S4 32) (D2 64)]
        [ssra usra] (d: InOut($T), n: In($T), i: Number(1, $bits)) => (V(d).$T, V(n).$T, i.unsigned());
        for ($W $N) in [(H8 B8) (S4 H4) (D2 S2)] [sxtl uxtl] (d: Out($W), n: In($N)) => (V(d).$W, V(n).$N);
        for ($W $N) in [(H8 B8) (S4 H4) (D2 S2)] [xtn sqxtn uqxtn] (d: Out($N), n: In($W)) => (V(d).$N, V(n).$W);
        for ($W $N) in [(H8 B8) (S4 H4) (D2 S2)] [smull umull] (d: Out($W), n: In($N), m: In($N)) => (V(d).$W, V(n).$N, V(m).$N);
        for ($W $N) in [(H8 B16) (S4 H8) (D2 S4)] [smull2 umull2] (d: Out($W), n: In($N), m: In($N)) => (V(d).$W, V(n).$N, V(m).$N);
        for ($W $N) in [(H8 B16) (S4 H8) (D2 S4)] [saddlp uaddlp] (d: Out($W), n: In($N)) => (V(d).$W, V(n).$N);
        for ($W $N) in [(H8 B16) (S4 H8) (D2 S4)] [sadalp uadalp] (d: InOut($W), n: In($N)) => (V(d).$W, V(n).$N);
        for ($T) in [(B16) (H8) (S4)] [srhadd urhadd] (d: Out($T), n: In($T), m: In($T)) => (V(d).$T, V(n).$T, V(m).$T);
        for ($T $R) in [(B16 W) (H8 W) (S4 W) (D2 X)] [dup] (d: Out($T), n: In($R)) => (V(d).$T, $R(n));
        [movi] (d: Out(D2), i: ByteMask) => (V(d).D2, i.bits());
        [movi] (d: Out(B16), i: Number(0, 255)) => (V(d).B16, i.unsigned());
        for ($T $top) in [(H8 8) (S4 24)]
        [movi mvni] (d: Out($T), i: Number(0, 255), s: Shift("lsl", 0, $top, 8)) => (V(d).$T, i.unsigned(), LSL s.unsigned());
        [movi mvni] (d: Out(S4), i: Number(0, 255), s: Shift("msl", 8, 16, 8)) => (V(d).S4, i.unsigned(), MSL s.unsigned());
    }
}
