//! A calculator with unit conversion.

use anyhow::{Context, Result, bail, ensure};

use crate::schema::{choice, list, number, positive_integer};
use crate::toolbox::Effect::Reads;
use crate::toolbox::{Args, Toolbox};

/// A symbol, then the scale and offset that take a value to the quantity's base unit.
type Unit = (&'static str, f64, f64);

#[rustfmt::skip]
const QUANTITIES: [(&str, &str, &[Unit]); 4] = [
    ("length", "millimetres, metres, kilometres, inches, feet and miles", &[
        ("mm", 0.001, 0.), ("m", 1., 0.), ("km", 1000., 0.),
        ("in", 0.0254, 0.), ("ft", 0.3048, 0.), ("mi", 1609.344, 0.),
    ]),
    ("weight", "grams, kilograms, ounces and pounds", &[
        ("g", 1., 0.), ("kg", 1000., 0.), ("oz", 28.349_523_125, 0.), ("lb", 453.592_37, 0.),
    ]),
    ("volume", "millilitres, litres, US cups and US gallons", &[
        ("ml", 1., 0.), ("l", 1000., 0.), ("cup", 236.588_236_5, 0.), ("gal", 3_785.411_784, 0.),
    ]),
    ("temperature", "Celsius, Fahrenheit and Kelvin", &[
        ("C", 1., 0.), ("F", 5. / 9., -160. / 9.), ("K", 1., -273.15),
    ]),
];

pub fn toolbox() -> Toolbox<()> {
    let mut tools = Toolbox::new("A calculator. Results are rounded to six decimals.", ());
    tools.add(
        Reads,
        "calculate",
        "Add, subtract, multiply or divide two numbers, or raise one to a power.",
        vec![
            number("a", "The left operand"),
            choice("operator", "The operation", &["+", "-", "*", "/", "^"]),
            number("b", "The right operand"),
        ],
        |(), args| calculate(args),
    );
    tools.add(
        Reads,
        "statistics",
        "Summarise a list of numbers: sum, mean (average), median, minimum and maximum.",
        vec![list("number", "values", "The numbers").with("minItems", 1)],
        |(), args| statistics(args.get("values")?),
    );
    tools.add(
        Reads,
        "percent_change",
        "Work out the increase or decrease from one value to another, in percent.",
        vec![number("before", "The earlier value, not zero"), number("after", "The later value")],
        |(), args| {
            let before = args.number("before")?;
            Ok(format!("{}%", rounded((args.number("after")? - before) / before.abs() * 100.)?))
        },
    );
    tools.add(
        Reads,
        "loan_payment",
        "Work out the fixed monthly payment that pays off a loan or mortgage.",
        vec![
            number("principal", "The amount borrowed"),
            number("annual_rate", "Yearly interest in percent, such as 4.5").with("minimum", 0),
            positive_integer("months", "The number of payments"),
        ],
        |(), args| {
            let (principal, months) = (args.number("principal")?, args.number("months")?);
            let rate = args.number("annual_rate")? / 100. / 12.;
            let annuity = if rate == 0. { months } else { (1. - (1. + rate).powf(-months)) / rate };
            Ok(format!("{:.2} a month", rounded(principal / annuity)?))
        },
    );
    for (quantity, unit_names, units) in QUANTITIES {
        let symbols: Vec<_> = units.iter().map(|unit| unit.0).collect();
        tools.add(
            Reads,
            &format!("convert_{quantity}"),
            &format!("Convert a {quantity} between {unit_names}."),
            vec![
                number("value", "The amount to convert"),
                choice("from", "Its unit", &symbols),
                choice("to", "The unit wanted", &symbols),
            ],
            move |(), args| convert(units, args),
        );
    }
    tools
}

fn calculate(args: &Args) -> Result<String> {
    let (a, b) = (args.number("a")?, args.number("b")?);
    let result = match args.text("operator")?.as_str() {
        "+" => a + b,
        "-" => a - b,
        "*" => a * b,
        "/" => a / b,
        "^" => a.powf(b),
        other => bail!("unknown operator `{other}`"),
    };
    Ok(rounded(result)?.to_string())
}

fn statistics(mut values: Vec<f64>) -> Result<String> {
    ensure!(!values.is_empty(), "`values` is empty");
    values.sort_by(f64::total_cmp);
    let count = values.len();
    let sum = rounded(values.iter().sum())?;
    let mean = rounded(sum / count as f64)?;
    let median = rounded(values[(count - 1) / 2].midpoint(values[count / 2]))?;
    let (min, max) = (values[0], values[count - 1]);
    Ok(format!("sum {sum}, mean {mean}, median {median}, minimum {min}, maximum {max}"))
}

fn convert(units: &[Unit], args: &Args) -> Result<String> {
    let unit = |argument| {
        let symbol = args.text(argument)?;
        units
            .iter()
            .find(|unit| unit.0 == symbol)
            .with_context(|| format!("unknown unit `{symbol}`"))
    };
    let ((from, from_scale, from_offset), (to, to_scale, to_offset)) = (unit("from")?, unit("to")?);
    let value = args.number("value")?;
    let converted = rounded((value * from_scale + from_offset - to_offset) / to_scale)?;
    Ok(format!("{value} {from} = {converted} {to}"))
}

fn rounded(value: f64) -> Result<f64> {
    ensure!(value.is_finite(), "the result is not a finite number");
    Ok(format!("{value:.6}").parse()?)
}
