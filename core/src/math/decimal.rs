//! A [`Scalar`] to and from decimals and floats. None of this runs in a step.

use core::fmt;

use super::Scalar;

/// Five decimal places tell any two numbers apart.
const MAX_PLACES: u32 = 5;

/// To the nearest integer, halves up.
const fn ratio(numerator: u64, denominator: u64) -> u64 {
    (2 * numerator + denominator) / (2 * denominator)
}

impl Scalar {
    /// The nearest number to a decimal. Only for `const` items, where a bad literal stops the build.
    pub(crate) const fn lit(decimal: &str) -> Self {
        let (mut digits, mut scale, mut sign, mut rest) = (0, 0, 1, decimal.as_bytes());
        while let [symbol, after @ ..] = rest {
            match *symbol {
                b'0'..=b'9' => {
                    (digits, scale) = (10 * digits + (*symbol - b'0') as u64, 10 * scale)
                }
                b'.' if scale == 0 => scale = 1,
                b'-' if rest.len() == decimal.len() => sign = -1,
                _ => panic!("not a decimal"),
            }
            rest = after;
        }
        let bits = ratio(digits * 65536, if scale == 0 { 1 } else { scale });
        assert!(bits <= i32::MAX as u64, "out of range");
        Self::from_bits(sign * bits as i32)
    }

    /// The nearest number, for use outside the simulation; `None` if out of range or not a number.
    pub fn from_f64(value: f64) -> Option<Self> {
        let bits = libm::rint(value * 65536.0);
        (f64::from(i32::MIN)..=f64::from(i32::MAX))
            .contains(&bits)
            .then(|| Self::from_bits(bits as i32))
    }
}

/// The shortest decimal that reads back as this number, or with a precision, up to five places.
impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let size = u64::from(self.to_bits().unsigned_abs());
        let digits = |places| ratio(size * 10_u64.pow(places), 65536);
        let reads_back = |&places: &u32| ratio(digits(places) * 65536, 10_u64.pow(places)) == size;
        let places = match f.precision() {
            Some(places) => places.min(MAX_PLACES as usize) as u32,
            None => (0..MAX_PLACES).find(reads_back).unwrap_or(MAX_PLACES),
        };
        let (digits, scale) = (digits(places), 10_u64.pow(places));
        let mut text = heapless::String::<16>::new();
        fmt::write(&mut text, format_args!("{}", digits / scale))?;
        if places > 0 {
            fmt::write(&mut text, format_args!(".{:01$}", digits % scale, places as usize))?;
        }
        f.pad_integral(!self.is_negative(), "", &text)
    }
}

impl fmt::Debug for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_decimal_and_a_float_give_the_nearest_number() {
        for text in ["0", "1", "-1.5", "0.005", "1250", "0.00001", "32767.99998", "-0.1"] {
            assert_eq!(Some(Scalar::lit(text)), Scalar::from_f64(text.parse().unwrap()), "{text}");
        }
        assert_eq!(Scalar::lit("0.1").to_bits(), 6554);
        assert_eq!(Scalar::from_f64(-32768.0), Some(Scalar::from_bits(i32::MIN)));
        for outside in [32768.0, -32768.1, f64::NAN, f64::INFINITY] {
            assert_eq!(Scalar::from_f64(outside), None);
        }
    }

    #[test]
    fn a_number_is_shown_in_the_fewest_places_that_read_back() {
        for bits in (-70_000..70_000).step_by(7).chain([i32::MIN, i32::MAX]) {
            let number = Scalar::from_bits(bits);
            assert_eq!(Scalar::from_f64(number.to_string().parse().unwrap()), Some(number));
        }
        let number = Scalar::lit("-2.05");
        assert_eq!(
            format!("{number} {number:.0} {number:7.3} {}", Scalar::ONE),
            "-2.05 -2  -2.050 1"
        );
    }
}
