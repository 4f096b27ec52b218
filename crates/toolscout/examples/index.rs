//! Ranks tool definitions for a query: `cargo run --example index -- "give the money back"`.

use serde_json::json;
use toolscout::{Definition, Error, Index};

fn main() -> Result<(), Error> {
    let mut index = Index::from_json(
        r#"[{"name": "send_email", "description": "Send an email to a customer"},
            {"name": "list_orders", "description": "List a customer's recent orders"}]"#,
    )?;
    index.add(
        Definition::new("issue_refund", "Refund an order")
            .server("shop")
            .search_hint("give money back")
            .input_schema(json!({"properties": {"order": {"type": "string"}}})),
    )?;

    let query = std::env::args().nth(1).unwrap_or("refund an order".into());
    let results = index.search(&query, 5)?;
    for hit in results.hits() {
        println!("{:.2} {}", hit.score, hit.tool.name());
    }
    println!("\nA model is shown:\n{results}");
    Ok(())
}
