//! The front end of nc: from source text to the numeric dialect.
