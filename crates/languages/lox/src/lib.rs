//! The Lox front end.
