//! Joins the tuned versions of a kernel, behind tests of its sizes.

use nc_dialects::{Arith, Builder, Function, Rewriter, Value, Verbatim, Version};

pub fn join_versions(kernel: &Function) -> Function {
    if kernel.versions.is_empty() {
        return kernel.clone();
    }
    let mut builder = Builder::succeeding(kernel);
    let arguments = builder.arguments();
    let mut rewriter = Rewriter::new(kernel, builder);
    let status = first_that_fits(&mut rewriter, &kernel.versions, &arguments);
    builder = rewriter.new;
    builder.finish(status[0])
}

fn first_that_fits<'f>(
    rewriter: &mut Rewriter<'f>,
    versions: &'f [Version],
    arguments: &[Value],
) -> Vec<Value> {
    let Some((version, rest)) = versions.split_first() else {
        return rewriter.inline(rewriter.old.body, arguments, &mut Verbatim);
    };
    let builder = &mut rewriter.new;
    let fits = version.sizes.iter().fold(builder.boolean(true), |so_far, &(position, [least, most])| {
        let (excess, count) =
            (builder.arith_with(Arith::Sub, arguments[position], least), builder.index(most - least + 1));
        let fits = builder.is_below(excess, count);
        builder.arith(Arith::And, &[so_far, fits])
    });
    Builder::if_else_in(rewriter, fits, |rewriter, fits| {
        if !fits {
            return first_that_fits(rewriter, rest, arguments);
        }
        let spare = Builder::succeeding(&version.kernel);
        let mut own = Rewriter::new(&version.kernel, std::mem::replace(&mut rewriter.new, spare));
        let status = own.inline(version.kernel.body, arguments, &mut Verbatim);
        rewriter.new = own.new;
        status
    })
}
