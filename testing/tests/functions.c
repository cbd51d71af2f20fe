/* Functions that show what a call passes them, and functions that break the calling convention. */

int record(long a, float b, int c, double d, unsigned e, double f, long g, double h, long i, double j, long k,
           double l, int m, double n, float o, float p, long q, double r, int s, long t, double *seen) {
    double all[] = {a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t};
    for (int position = 0; position < 20; position++) seen[position] = all[position];
    return -3;
}

int poke(int *y, long index) {
    y[index] = 1;
    return 0;
}

int spin(void) {
    for (;;) {}
}

#define FUNCTION(name, body) __asm__(".text\n.globl " #name "\n.type " #name ", %function\n" #name ": " body "; ret");

#ifdef __x86_64__
FUNCTION(spoil_general, "inc %rbp")
FUNCTION(spoil_stack, "push (%rsp)")
FUNCTION(spoil_control, "movl $0x9fc0, -4(%rsp); ldmxcsr -4(%rsp)")
FUNCTION(spoil_direction, "std")
FUNCTION(spoil_illegal, "ud2")
FUNCTION(spoil_upper, "vcmpps $15, %ymm1, %ymm1, %ymm1")
FUNCTION(clean_upper, "vcmpps $15, %ymm1, %ymm1, %ymm1; vzeroupper; xor %eax, %eax")
FUNCTION(peek_general, "mov %r10d, %eax")
FUNCTION(peek_vector, "movhlps %xmm15, %xmm0; movd %xmm0, %eax")
FUNCTION(peek_stack, "mov -120(%rsp), %eax")
FUNCTION(peek_ymm, "vextractf128 $1, %ymm15, %xmm0; vmovd %xmm0, %eax")
FUNCTION(peek_zmm, "vextractf32x4 $3, %zmm31, %xmm0; vmovd %xmm0, %eax")
FUNCTION(peek_mask, "kmovd %k7, %eax")
#else
FUNCTION(spoil_general, "add x29, x29, 1")
FUNCTION(spoil_stack, "sub sp, sp, 16")
FUNCTION(spoil_control, "mov x0, 1 << 24; msr fpcr, x0")
FUNCTION(spoil_vector, "fmov d15, d14")
FUNCTION(spoil_illegal, "udf 0")
FUNCTION(peek_general, "mov w0, w16")
FUNCTION(peek_vector, "mov w0, v31.s[3]")
FUNCTION(peek_stack, "sub sp, sp, 128; ldr w0, [sp]; add sp, sp, 128")
#endif
