//! The nc compiler as a library.
