//! How the result of arithmetic is written.

/// As C's `%.17G` does: 17 significant digits, no trailing zeros, and an exponent only outside 1e-4 to 1e17.
pub(super) fn print(number: f64) -> String {
    let scientific = format!("{number:.16e}");
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or((&scientific, "0"));
    match exponent.parse::<i32>().unwrap_or_default() {
        exponent @ -4..17 => {
            let decimals = (16 - exponent).unsigned_abs() as usize;
            without_trailing_zeros(&format!("{number:.decimals$}")).to_owned()
        }
        exponent => format!("{}E{exponent:+03}", without_trailing_zeros(mantissa)),
    }
}

fn without_trailing_zeros(digits: &str) -> &str {
    if digits.contains('.') { digits.trim_end_matches('0').trim_end_matches('.') } else { digits }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::print;

    #[test]
    fn numbers_print_as_in_c() {
        let numbers = [0.0, 5.0, -2.5, 0.1, 1e16, 1e17, 0.0001, 0.00001, 1.5e300];
        let printed = "0 5 -2.5 0.10000000000000001 10000000000000000 1E+17 0.0001 1.0000000000000001E-05 \
                       1.5000000000000001E+300";
        assert_eq!(numbers.map(print).join(" "), printed);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_printed_number_reads_back_exactly(number in prop_oneof![any::<f64>(), -1e18..1e18]) {
            prop_assert_eq!(toolwright_model::expression::parse_number(&print(number)), Some(number));
        }
    }
}
