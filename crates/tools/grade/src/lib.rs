//! Runs programs against their expectations.
