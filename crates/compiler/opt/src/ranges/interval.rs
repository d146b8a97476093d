//! The integers from one bound to another, and arithmetic on them.

use dragoman_ir::{Binary, Type};
use dragoman_runtime::value::{MAX_INT, MIN_INT};

/// Both bounds are included. It is empty if `low > high`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Interval {
    pub low: i64,
    pub high: i64,
}

impl Interval {
    pub const EMPTY: Self = Self { low: MAX_INT, high: MIN_INT };

    pub fn of_type(ty: Type) -> Self {
        if ty == Type::I32 { Self::new(i32::MIN.into(), i32::MAX.into()) } else { Self::new(MIN_INT, MAX_INT) }
    }

    pub fn new(low: i64, high: i64) -> Self {
        if low <= high { Self { low, high } } else { Self::EMPTY }
    }

    pub fn is_empty(self) -> bool {
        self.low > self.high
    }

    pub fn join(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    pub fn meet(self, other: Self) -> Self {
        Self::new(self.low.max(other.low), self.high.min(other.high))
    }

    pub fn at_least(self, low: i64) -> Self {
        Self::new(self.low.max(low), self.high)
    }

    pub fn at_most(self, high: i64) -> Self {
        Self::new(self.low, self.high.min(high))
    }

    /// Without the one value of `other`, where that is at an end.
    pub fn apart_from(self, other: Self) -> Self {
        match other.low {
            _ if other.low != other.high => self,
            value if value == self.low => self.at_least(value + 1),
            value if value == self.high => self.at_most(value - 1),
            _ => self,
        }
    }

    /// Moves the bounds that `next` passes a long way, so that a loop's intervals settle in a few rounds.
    pub fn widen(self, next: Self, ty: Type) -> Self {
        if self.is_empty() {
            return next;
        }
        let all = Self::of_type(ty);
        let low = if next.low >= self.low {
            self.low
        } else {
            [0, -1].into_iter().find(|&stop| stop <= next.low).unwrap_or(all.low)
        };
        Self::new(low, if next.high <= self.high { self.high } else { all.high })
    }

    /// As a value of this type, which wraps if it does not fit.
    pub fn wrapped(self, ty: Type) -> Self {
        if self.meet(Self::of_type(ty)) == self { self } else { Self::of_type(ty) }
    }

    /// The result of an operation on two intervals that are not empty, if it is known and needs no wrapping.
    pub fn exact(self, operator: Binary, other: Self, ty: Type) -> Option<Self> {
        let corners = |apply: fn(i64, i64) -> Option<i64>| {
            let pairs = [self.low, self.high].into_iter().flat_map(|a| [(a, other.low), (a, other.high)]);
            pairs.map(|(a, b)| apply(a, b)).try_fold(Self::EMPTY, |all, corner| {
                let corner = corner.filter(|corner| (MIN_INT..=MAX_INT).contains(corner))?;
                Some(all.join(Self::new(corner, corner)))
            })
        };
        let result = match operator {
            Binary::Add | Binary::AddOverflows => corners(i64::checked_add),
            Binary::Sub | Binary::SubOverflows => corners(i64::checked_sub),
            Binary::Mul | Binary::MulOverflows => corners(i64::checked_mul),
            Binary::Div if other.low > 0 => corners(i64::checked_div),
            Binary::Shr if other.low >= 0 && other.high < 64 => corners(|a, b| Some(a >> b)),
            Binary::Rem if other.low > 0 => {
                Some(Self::new(self.low.clamp(1 - other.high, 0), self.high.clamp(0, other.high - 1)))
            }
            Binary::And => {
                [self, other].iter().filter(|side| side.low >= 0).map(|side| Self::new(0, side.high)).reduce(Self::meet)
            }
            _ => None,
        };
        result.filter(|result| result.wrapped(ty) == *result)
    }

    /// The outcome of a comparison, if it is the same for all the values.
    pub fn compare(self, operator: Binary, other: Self) -> Option<bool> {
        let decide = |always: bool, never: bool| (always || never).then_some(always);
        match operator {
            Binary::Lt => decide(self.high < other.low, self.low >= other.high),
            Binary::Le => decide(self.high <= other.low, self.low > other.high),
            Binary::Eq => decide(self.low == self.high && self == other, self.meet(other).is_empty()),
            Binary::Below if self.low >= 0 && other.low >= 0 => self.compare(Binary::Lt, other),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_result_lies_in_the_interval_of_its_operation() {
        let ends = [i32::MIN, i32::MIN + 1, -7, -1, 0, 1, 2, 9, 65536, i32::MAX];
        let spans: Vec<(i32, i32)> = ends.iter().flat_map(|&a| ends.map(|b| (a, b))).filter(|(a, b)| a <= b).collect();
        let within = |(low, high): (i32, i32)| ends.into_iter().filter(move |end| (low..=high).contains(end));
        for (left, right) in spans.iter().flat_map(|&left| spans.iter().map(move |&right| (left, right))) {
            let [first, second] = [left, right].map(|(low, high)| Interval::new(low.into(), high.into()));
            for (a, b) in within(left).flat_map(|a| within(right).map(move |b| (a, b))) {
                use Binary::*;
                let results = [
                    (Add, a.checked_add(b)),
                    (Sub, a.checked_sub(b)),
                    (Mul, a.checked_mul(b)),
                    (Div, a.checked_div(b)),
                    (Rem, a.checked_rem(b)),
                    (And, Some(a & b)),
                ];
                for (operator, result) in results {
                    let holds = |range: Interval| result.is_some_and(|n| (range.low..=range.high).contains(&n.into()));
                    assert!(first.exact(operator, second, Type::I32).is_none_or(holds), "{a} {operator:?} {b}");
                }
                for (operator, truth) in [(Lt, a < b), (Le, a <= b), (Eq, a == b), (Below, (a as u32) < b as u32)] {
                    assert_ne!(first.compare(operator, second), Some(!truth), "{a} {operator:?} {b}");
                }
            }
        }
    }
}
