//! The targets of nc: selection, allocation, encoding, ELF and JIT.
