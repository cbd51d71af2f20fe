#!/usr/bin/env python3
"""Prints the CPU time and peak memory of `nc compile` on large programs of many shapes.

tools/scaling.py target/release/nc 1000,10000 [SHAPE...]
"""

import os
import sys
import tempfile


def each(count, text):
    """`text` so many times, with its number for `$`, the next for `@`, and half of it for `~`."""
    return "\n".join(
        text.replace("$", str(k)).replace("@", str(k + 1)).replace("~", str(k // 2))
        for k in range(count)
    )


def kernel(body, result="a", parameters=""):
    return f"kernel k(n: size, a: f32, x: [f32; n], y: mut [f32; n], {parameters}) -> f32 {{ {body} {result} }}"


def loop(body):
    return f"for i in 0..n {{ {body} }}"


def chain(n):
    return each(n, "let v@ = v$ * v~ + $.5;")


def variables(n):
    return each(n, "let mut v$ = a + $;")


def nest(depth, opening):
    return each(depth, opening) + "}" * depth


SHAPES = {
    "straight-line arithmetic": lambda n: kernel("let v0 = a;" + chain(n), f"v{n}"),
    "one huge loop": lambda n: kernel(loop(f"let v0 = x[i]; {chain(n)} y[i] = v{n};")),
    "loops": lambda n: kernel(each(n, loop("y[i] += x[i] * $.5;"))),
    "whiles": lambda n: kernel(
        "let mut s = a;" + each(n, "while s < $ { s = s * a + 1; }"), "s"
    ),
    "array statements": lambda n: kernel(each(n, "y[..] = y * $.5 + x;")),
    "ifs that store, in a loop": lambda n: kernel(
        loop(each(n, "if x[i] > $ { y[i] = y[i] * a + $; }"))
    ),
    "else-if chain, n/5 long": lambda n: kernel(
        loop("y[i] =" + each(n // 5, "if x[i] < $ { a * $ } else") + "{ a };")
    ),
    "fors, n/40 deep": lambda n: kernel(nest(n // 40, "for i in 0..n { y[i] += a;")),
    "whiles, n/40 deep": lambda n: kernel(
        nest(n // 40, "let mut c = 0; while c < n { c += 1; y[c] += a;")
    ),
    "checks": lambda n: kernel("let mut s = a;" + each(n, "s += x[$];"), "s"),
    "checked invariants of a loop": lambda n: kernel(
        loop(each(n, "y[i] = y[i] * a + x[n / (@ + 1)];"))
    ),
    "variables, live across ifs": lambda n: kernel(
        variables(n // 2) + each(n // 2 - 1, "if v$ > a { v@ += v~; }"),
        f"v{n // 2 - 1}",
    ),
    "parameters": lambda n: kernel(
        "let mut s = a;" + each(n, "s += p$;"), "s", each(n, "p$: f32,")
    ),
    "kernels": lambda n: each(
        n, "kernel k$(n: size, y: mut [f32; n]) { y[..] = y * $.5; }"
    ),
    "scratch arrays": lambda n: kernel(
        each(n // 3, "let mut t: [f32; n] = $; t[n / 2] = a; y[0] += t[n / 3];")
    ),
    "fast sum with shared terms": lambda n: (
        "#[fp_model(fast)]"
        + kernel(
            "let (mut s, mut t) = (a, a);" + each(n // 2, "s += a * $.5; t -= s;"),
            "s + t",
        )
    ),
}


def measure(nc, source):
    with tempfile.TemporaryDirectory() as directory:
        path = os.path.join(directory, "k.nc")
        with open(path, "w") as file:
            file.write(source)
        process = os.posix_spawn(
            nc, [nc, "compile", path, "--target", "avx2", "-o", directory], os.environ
        )
        _, status, usage = os.wait4(process, 0)
    return (
        "failed"
        if status
        else f"{usage.ru_utime + usage.ru_stime:.2f} s, {usage.ru_maxrss >> 10} MB"
    )


if __name__ == "__main__":
    nc, counts, *wanted = sys.argv[1:]
    for name in wanted or SHAPES:
        figures = [measure(nc, SHAPES[name](int(count))) for count in counts.split(",")]
        print("|", " | ".join([name, *figures]), "|", flush=True)
