//! The `find` tool, `search.find` and `mcp-cli find`.

use crate::fixture::shop;

#[test]
fn questions() {
    let script = r##"
        > find {"query": "where is the discount for large totals worked out?"}
        > find {"query": "restocking", "path": "app"}
        > find {"query": "total", "path": "**/*.py", "max": 100}
        > find {"query": "which tests cover the store's total"}
        > find {"query": "what do the docs say about prices"}
        > find {"query": "total", "path": "build"}
        > find {"query": "maximum items", "path": "src/cart.rs"}
        rpc search.find {"query": "add an item to a full cart", "limit": 2}
        $ mcp-cli find 'footer of the report' app
        # Failures
        > find {"query": "zebra"}
        > find {"query": "?"}
        > find {"query": "total", "path": "srx"}
        > find {"query": "total", "path": "src@HEAD"}
        > find {}
    "##;
    shop().play(script).check("find");
}
