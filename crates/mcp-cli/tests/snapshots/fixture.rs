//! The small project that most transcripts run in.

use crate::transcript::Transcript;

const CART: &str = r#"//! A shopping cart.

use std::collections::BTreeMap;

use crate::price::{Price, discount};

pub const MAX_ITEMS: usize = 99;

/// What a customer is about to buy.
pub struct Cart {
    items: BTreeMap<String, Price>,
}

impl Cart {
    pub fn new() -> Self {
        Self {
            items: BTreeMap::new(),
        }
    }

    /// Adds one item, unless the cart is full.
    pub fn add(&mut self, name: &str, price: Price) {
        if self.items.len() < MAX_ITEMS {
            self.items.insert(name.to_owned(), price);
        }
    }

    pub fn total(&self) -> u32 {
        let sum = self.items.values().map(Price::cents).sum();
        discount(sum)
    }
}
"#;

const PRICE: &str = "pub struct Price(u32);

impl Price {
    pub fn new(cents: u32) -> Self {
        Self(cents)
    }

    pub fn cents(&self) -> u32 {
        self.0
    }
}

/// Takes a tenth off a large total.
pub fn discount(total: u32) -> u32 {
    if total > 1000 { total - total / 10 } else { total }
}
";

const LIB: &str = r#"pub mod cart;
pub mod price;

pub fn checkout() -> u32 {
    let mut cart = cart::Cart::new();
    cart.add("tea", price::Price::new(250));
    cart.total()
}
"#;

const STORE: &str = "import json

from app import report


class Store:
    def __init__(self):
        self.stock = {}

    def restock(self, name, count):
        self.stock[name] = self.stock.get(name, 0) + count

    def total(self):
        return sum(self.stock.values())


def dump(store):
    return json.dumps(store.stock) + report.footer()
";

const REPORT: &str = r#"from app import store
from .missing import nothing


def footer():
    return "end"


def summary():
    shop = store.Store()
    shop.restock("tea", 3)
    return shop.total()
"#;

const TEST_STORE: &str = r#"from app.store import Store


def test_total():
    store = Store()
    store.restock("tea", 2)
    assert store.total() == 2
"#;

const FILES: &[(&str, &str)] = &[
    (".env", "TOKEN=total\n"),
    (".gitignore", "/build\n.env\n"),
    ("Cargo.toml", "[package]\nname = \"shop\"\n"),
    (
        "README.md",
        "# Shop\n\nSells tea.\n\n## Prices\n\nA large total gets a discount.\n",
    ),
    ("app/__init__.py", ""),
    ("app/report.py", REPORT),
    ("app/store.py", STORE),
    ("build/out.txt", "total: ignored\n"),
    ("notes.txt", "one\ntwo\nthree\nfour\nfive\n"),
    ("src/cart.rs", CART),
    ("src/lib.rs", LIB),
    ("src/price.rs", PRICE),
    ("tests/test_store.py", TEST_STORE),
];

/// The project, in a folder that is no repository.
pub fn shop() -> Transcript {
    Transcript::with_files(FILES)
}

/// The project with four commits, of which the second is tagged `v1`, and a clean worktree.
pub fn shop_with_history() -> Transcript {
    shop().prepare(
        r#"
        git init -q -b main
        echo 'old notes' > old.txt
        commit 'Open the shop'
        sed 's/1000/2000/' src/price.rs > new && mv new src/price.rs
        commit 'Raise the threshold' -m 'Small orders lost money.'
        git tag v1
        git mv old.txt older.txt
        printf '\npub fn refund() {}\n' >> src/lib.rs
        GIT_AUTHOR_NAME=other commit 'Add refunds'
        git rm -q older.txt
        echo six >> notes.txt
        commit 'Tidy the notes'
        "#,
    )
}

/// Adds files that outgrow a small budget: a long source file, a long line, and many definitions of `handle`.
pub fn with_bulk(transcript: Transcript) -> Transcript {
    let project = &transcript.project;
    let step = |n| {
        format!(
            "pub fn step_{n}(input: u32) -> u32 {{\n    let doubled = input * 2;\n    let shifted = doubled + {n};\n    discount(shifted)\n}}\n\n"
        )
    };
    project.write("bulk/steps.rs", String::from_iter((1..=20).map(step)));
    let rows = (1..=200).map(|n| format!("row {n}\n"));
    project.write("bulk/rows.txt", String::from_iter(rows));
    let words = String::from_iter((1..=200).map(|n| format!("word{n} ")));
    project.write("bulk/wide.txt", words + "\nlast\n");
    for n in 10..24 {
        let source = format!("def handle(event):\n    return event + {n}\n");
        project.write(format!("bulk/handlers/h{n}.py"), source);
    }
    transcript
}
