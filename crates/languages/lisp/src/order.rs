//! Which definitions may be needed before they have run. The rest need no check, and can be constants.

/// A definition or an expression of a body or a program.
pub struct Step {
    /// The steps that define the variables that it mentions.
    pub uses: Vec<usize>,
    /// Whether it only makes a procedure, so that what it mentions is not needed until that is used.
    pub is_procedure: bool,
}

/// For each step, whether it or an earlier one can reach a mention of its variable.
pub fn used_early(steps: &[Step]) -> Vec<bool> {
    let mut is_early = vec![false; steps.len()];
    let mut is_reached = vec![false; steps.len()];
    for (now, step) in steps.iter().enumerate() {
        if step.is_procedure && !is_reached[now] {
            continue;
        }
        let mut pending = step.uses.clone();
        while let Some(used) = pending.pop() {
            if std::mem::replace(&mut is_reached[used], true) {
                continue;
            }
            if used >= now {
                is_early[used] = true;
            } else if steps[used].is_procedure {
                pending.extend(&steps[used].uses);
            }
        }
    }
    is_early
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_procedure_needs_what_it_mentions_only_once_it_is_used() {
        let procedure = |uses: &[usize]| Step { uses: uses.to_vec(), is_procedure: true };
        let value = |uses: &[usize]| Step { uses: uses.to_vec(), is_procedure: false };
        let steps = [procedure(&[1, 3]), value(&[]), value(&[0]), procedure(&[4]), value(&[])];
        assert_eq!(used_early(&steps), [false, false, false, true, true]);
    }
}
