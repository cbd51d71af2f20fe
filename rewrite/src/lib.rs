//! The passes of nc that turn IR into better IR.
