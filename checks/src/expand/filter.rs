//! The lanes in which a run of watches may have an event. It seldom raises a false alarm, and never misses one.
//!
//! Each condition is the sign of a difference of magnitudes, so they join by `and` and `or` in any width on any target,
//! raise no flag, and take one comparison between them all.

use nc_dialects::{Arith, Builder, Event, Operation, Scalar, Value, WatchParts};

use crate::rule::{Rule, chosen};
use crate::watches::magnitude;

#[derive(Default)]
pub struct Filter {
    /// For each set of active lanes and each width, what is negative in the lanes that may have an event.
    signs: Vec<(Value, Value)>,
}

impl Filter {
    /// The watches, of which there are some, have new values.
    pub fn suspects(builder: &mut Builder, watches: &[(WatchParts, Rule)]) -> Value {
        let mut filter = Filter::default();
        for &(parts, rule) in watches {
            let is_shown = watches.iter().any(|(user, _)| shows_if_not_finite(user, &parts));
            for sign in signs(builder, parts, rule, is_shown) {
                filter.add(builder, parts.active, sign);
            }
        }
        let none = builder.int(builder.ty(watches[0].0.active), 0);
        filter.signs.into_iter().fold(none, |so_far, (active, signs)| {
            let suspects = builder.arith_with(Arith::Lt, signs, 0);
            let suspects = builder.arith(Arith::And, &[suspects, active]);
            builder.arith(Arith::Or, &[so_far, suspects])
        })
    }

    fn add(&mut self, builder: &mut Builder, active: Value, sign: Value) {
        match self
            .signs
            .iter_mut()
            .find(|(lanes, signs)| *lanes == active && builder.ty(*signs) == builder.ty(sign))
        {
            Some((_, signs)) => *signs = builder.arith(Arith::Or, &[*signs, sign]),
            None => self.signs.push((active, sign)),
        }
    }
}

/// Whether `user` is sure to raise the alarm if the result of `parts` is infinite or NaN.
fn shows_if_not_finite(user: &WatchParts, parts: &WatchParts) -> bool {
    matches!(user.site.operation, Operation::Arith(Arith::Add | Arith::Sub | Arith::Mul | Arith::Fma))
        && user.active == parts.active
        && user.result != parts.result
        && user.operands.contains(&parts.result)
        && user.watch.events.has(Event::Nan)
}

fn signs(builder: &mut Builder, parts: WatchParts, rule: Rule, is_shown: bool) -> Vec<Value> {
    let (events, limits) = (parts.watch.events, rule.result);
    if events.has_any(&[Event::Equality, Event::Exponent]) {
        return vec![builder.int(builder.ty(parts.active).of(Scalar::I32), -1)];
    }
    let mut signs = Vec::from_iter(
        events.has_any(&[Event::Flip, Event::Error]).then(|| is_nonzero(builder, parts.error)),
    );
    if !parts.site.result.is_float() {
        return signs;
    }
    let size = magnitude(builder, parts.result);
    let highest = match events.has(Event::LatentOverflow) {
        true => Some(limits.huge),
        false => (!is_shown && events.has_any(&[Event::Nan, Event::PosInf, Event::NegInf, Event::DivZero]))
            .then_some(limits.infinity),
    };
    signs.extend(highest.map(|limit| builder.arith_with(Arith::Add, size, limits.sign.wrapping_sub(limit))));

    // What makes a small result suspect. Most zeros are not.
    let mut causes = Vec::new();
    let underflow = rule.underflow.filter(|_| events.has(Event::Underflow));
    if let Some([nonzero, _]) = underflow {
        let ty = builder.ty(size);
        let all = chosen(nonzero, parts.operands).fold(builder.int(ty, -1), |all, operand| {
            let sign = is_nonzero(builder, operand);
            let sign = with_width(builder, sign, ty.scalar);
            builder.arith(Arith::And, &[all, sign])
        });
        causes.push(all);
    }
    let is_implied = underflow.is_some_and(|[_, zero]| zero == 0);
    if events.has_any(&[Event::Subnormal, Event::LatentUnderflow]) && !is_implied {
        causes.push(is_nonzero(builder, parts.result));
    }
    if let Some(operand) =
        chosen(rule.cancelled, parts.operands).next().filter(|_| events.has(Event::Cancellation))
    {
        // Two numbers that cancel are within a factor of two, so one stands for both.
        let (large, raised) =
            (magnitude(builder, operand), builder.arith_with(Arith::Add, size, rule.gap - limits.normal - 1));
        signs.push(builder.arith(Arith::Sub, &[raised, large]));
        causes.push(is_nonzero(builder, operand));
    }
    if let Some(cause) = causes.into_iter().reduce(|first, second| builder.arith(Arith::Or, &[first, second]))
    {
        let is_small = builder.arith_with(
            Arith::Sub,
            size,
            if events.has(Event::LatentUnderflow) { limits.safe } else { limits.normal },
        );
        signs.push(builder.arith(Arith::And, &[is_small, cause]));
    }
    signs
}

fn is_nonzero(builder: &mut Builder, float: Value) -> Value {
    let size = magnitude(builder, float);
    builder.arith(Arith::Neg, &[size])
}

fn with_width(builder: &mut Builder, sign: Value, to: Scalar) -> Value {
    let excess = builder.ty(sign).scalar.bits().saturating_sub(to.bits());
    let top = builder.arith_with(Arith::Shr, sign, excess.into());
    builder.cast(top, to)
}
