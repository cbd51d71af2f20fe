//! The words for each thing that the passes report.

use nc_dialects::{Arith, Change, Detail, Fate, Leftovers, Provision, Remark, Status, counted};

/// What the user wrote that allowed a rewrite. Switches take provisions from a model, so its others name it.
pub fn permission(remark: &Remark) -> &'static str {
    let model = remark.model;
    match remark.provision {
        Provision::Double => "double",
        Provision::Wraps => "wrap",
        Provision::Rounding | Provision::Flags => "strict",
        Provision::Compensated => "consistent",
        _ if model.has(Provision::Finite) => "fast=2",
        Provision::Finite => "fast=2",
        Provision::Reorder | Provision::LooseMath => "fast",
        _ if model.has(Provision::Reorder) || model.has(Provision::LooseMath) => "fast",
        Provision::Fuse => "precise",
        Provision::LooseDivision => "--no-prec-div",
        Provision::LooseRoot => "--no-prec-sqrt",
    }
}

pub fn fate(fate: &Fate) -> &'static str {
    match fate {
        Fate::Threaded { .. } => "on threads",
        Fate::OneThread => "too short for threads",
        Fate::Outer => "outer",
        Fate::Unrolled(_) => "unrolled",
        Fate::Tiled(_) => "tiled",
        Fate::Rescheduled(_) => "rescheduled",
        Fate::InLanes { .. } => "inside lanes",
        Fate::Fused(_) => "fused",
        Fate::Flattened(_) => "flattened",
        Fate::Vectorised(_) => "vectorised",
        Fate::Packed { .. } => "packed",
        Fate::Scalar(_) => "not vectorised",
        Fate::Removed => "removed",
    }
}

pub fn headline(fate: &Fate) -> String {
    match fate {
        Fate::Threaded { grain } => {
            let multiple =
                if *grain > 1 { format!(" of a multiple of {grain} iterations") } else { String::new() };
            format!("shared among threads in chunks{multiple}, if there is work enough for two")
        }
        Fate::OneThread => "runs on the calling thread, since it has too little work for two".into(),
        Fate::Outer => "an outer loop, which runs one iteration at a time".into(),
        Fate::Unrolled(0) | Fate::Removed => "removed, since it never runs or no result depends on it".into(),
        Fate::Unrolled(copies) => format!("unrolled into {} of its body", counted(copies, "copy", "copies")),
        Fate::Tiled(how) => {
            let [lanes, banded] = [how.lanes_are_outer, how.band_is_outer]
                .map(|is_outer| if is_outer { "outer" } else { "inner" });
            let ([rows, columns], band) = (how.sides, how.band);
            format!(
                "tiled {rows} by {columns}, with lanes along the {lanes} loop and the {banded} loop in bands of {band}"
            )
        }
        Fate::Rescheduled(changes) => changes.iter().map(change).collect::<Vec<_>>().join("; "),
        Fate::InLanes { is_masked: false } => "all lanes of the loop around it run it together".into(),
        Fate::InLanes { is_masked: true } => {
            "each lane of the loop around it runs it, under a mask until the last is done".into()
        }
        Fate::Fused(_) => "fused with another loop over the same elements".into(),
        Fate::Flattened(rows) => {
            let rows = counted(rows, "iteration", "iterations");
            format!("flattened into the lanes of the loop inside it, {rows} at a time")
        }
        Fate::Vectorised(how) => {
            let vectors = counted(how.unroll, "vector", "vectors");
            format!("vectorised in {} lanes, {vectors} at a time", how.lanes)
        }
        Fate::Packed { lanes, is_loop } => {
            let subject = if *is_loop {
                "each iteration runs by itself, with its like operations"
            } else {
                "like operations are"
            };
            format!("{subject} packed in vectors of {lanes} lanes")
        }
        Fate::Scalar(obstacle) => format!("not vectorised, because {}", obstacle.reason),
    }
}

pub fn tail(tail: Leftovers) -> Option<&'static str> {
    match tail {
        Leftovers::None => None,
        Leftovers::Masked => Some("the last iterations run as a masked vector"),
        Leftovers::Overlapped => Some("the last vector moves back to overlap the one before"),
        Leftovers::Scalar => Some("the last iterations run one at a time"),
    }
}

fn change(change: &Change) -> String {
    match *change {
        Change::Distributed(1) => "its statements are reordered".into(),
        Change::Distributed(loops) => format!("distributed into {loops} loops"),
        Change::Trimmed => "its edges run apart, so that the rest needs no clamp or test of the index".into(),
        Change::Segmented => "runs in segments, in each of which its indices step evenly".into(),
        Change::Phased(period) => {
            format!("takes {period} iterations in each round, so that its indices step evenly")
        }
        Change::Collapsed => {
            "merged with the loop inside it, as both walk straight through their arrays".into()
        }
        Change::Raised => "moved outside the loops that update its elements".into(),
        Change::Moved(depth) => format!("moved to place {} of its nest, from the outside", depth + 1),
        Change::Jammed(rows) => format!("runs {rows} iterations at a time, which share the loops inside"),
        Change::Skewed(lag) => {
            format!(
                "each of them is {} of the inner loop behind the one before",
                counted(lag, "step", "steps")
            )
        }
        Change::Blocked { size, panels, if_large } => {
            let condition = if if_large { "at large sizes, " } else { "" };
            let packed = format!(", with {} packed", counted(panels, "operand", "operands"));
            format!("{condition}cut into blocks of {size}{}", if panels > 0 { &packed } else { "" })
        }
    }
}

pub fn detail(detail: &Detail) -> String {
    let named = |array: &Option<String>| array.as_ref().map_or("an array".into(), |name| format!("`{name}`"));
    match detail {
        Detail::Reduction { variable, combine } => {
            format!("each lane keeps a partial {}", combined(*combine, variable))
        }
        Detail::Scan { variable, combine: Some(combine) } => {
            format!("shifts across the lanes give the running {}", combined(*combine, variable))
        }
        Detail::Scan { combine: None, .. } => {
            "a value of the iteration before comes from the lane below".into()
        }
        Detail::Recurrence { variable } => {
            format!(
                "shifts across the lanes solve the linear recurrence of {}",
                variable.as_ref().map_or("a variable".into(), |name| format!("`{name}`"))
            )
        }
        Detail::Compressed { array } => {
            format!("the lanes that store to {} are packed together", named(array))
        }
        Detail::Gaps => {
            "a test before the loop finds whether its stores are far enough from its loads".into()
        }
        Detail::Search { extreme, is_last } => {
            let wanted = match extreme {
                Some(Arith::Min) => "has the lowest key",
                Some(_) => "has the highest key",
                None if *is_last => "passes the test",
                None => "stops or fails",
            };
            let end = if *is_last { "last" } else { "first" };
            format!("the lanes look for the {end} iteration that {wanted}, which then runs by itself")
        }
        Detail::FixedOrder(count) => {
            format!("{count} partial results keep the order that is the same on every target")
        }
        Detail::Permuted { array, stride: -1 } => {
            format!("{} runs backwards, so lanes are reversed", named(array))
        }
        Detail::Permuted { array, stride } => {
            format!("{} has a stride of {stride}, so lanes are shuffled", named(array))
        }
        Detail::Transposed { array } => {
            format!("{} lies across the lanes, so its tiles are transposed in registers", named(array))
        }
        Detail::Scattered { array, stores, is_strided } => format!(
            "{} {}, since {}",
            if *stores { "scatters to" } else { "gathers from" },
            named(array),
            if *is_strided {
                "its stride is not a short constant"
            } else {
                "each lane computes its own index"
            }
        ),
        Detail::Apart { array } => format!("each lane computes its index into {} as a scalar", named(array)),
        Detail::Table => "each lane looks up an entry of a constant table".into(),
        Detail::Integers(note) => (*note).into(),
        Detail::Masked => "lanes may disagree, so the branches run under masks".into(),
        Detail::Rare => "unusual values take a slower path, which runs only if a lane needs it".into(),
        Detail::Check(status) => match *status {
            Status::BOUNDS => "a bounds check stays in the loop".into(),
            Status::DIV_ZERO => "a check for division by zero stays in the loop".into(),
            Status::RANGE => "a check of an `in` range runs in the loop".into(),
            other => format!("a check that returns {other} stays in the loop"),
        },
        Detail::Dependence(distance) => {
            format!("depends on the iteration {distance} before, so no more run together")
        }
    }
}

fn combined(combine: Arith, variable: &Option<String>) -> String {
    let result = match combine {
        Arith::Add => "sum".into(),
        Arith::Mul => "product".into(),
        other => format!("`{}`", other.name()),
    };
    result + &variable.as_ref().map(|name| format!(" for `{name}`")).unwrap_or_default()
}
