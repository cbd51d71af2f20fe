//! Facts about the IR of nc: index arithmetic and dependences.
