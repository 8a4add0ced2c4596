//! Paths of calls, and the tests that reach a symbol.

use mcp_cli_syntax::{Definition, Reach, ReachingTests};

use crate::fixture::Fixture;

pub fn named(fixture: &Fixture, name: &str) -> Vec<Definition> {
    let found = fixture.project().definitions(name).unwrap().found;
    assert!(!found.is_empty(), "{name}");
    found
}

/// Prints each step's callee, with a `?` if it goes by name.
pub fn path(fixture: &Fixture, from: &str, to: &str) -> String {
    let (from, to) = (named(fixture, from), named(fixture, to));
    let Some(steps) = fixture.project().call_path(&from, &to).unwrap().steps else {
        return "none".to_owned();
    };
    let mark = |is_certain| if is_certain { "" } else { "?" };
    let steps = steps
        .iter()
        .map(|it| format!("{}{}", it.callee.symbol.name, mark(it.is_certain)));
    Vec::from_iter(steps).join(" ")
}

/// Prints each test with its number of steps, and a `?` if any goes by name.
fn listed(all: &ReachingTests) -> String {
    let tests = all.found.iter().map(|it| {
        let name = it
            .symbol
            .as_ref()
            .map_or(it.path.to_string(), |it| it.name.clone());
        format!(
            "{name}:{}{}",
            it.steps,
            if it.is_certain { "" } else { "?" }
        )
    });
    Vec::from_iter(tests).join(" ")
}

pub fn tests(fixture: &Fixture, name: &str) -> String {
    listed(
        &fixture
            .project()
            .tests_reaching(&named(fixture, name), Reach::All)
            .unwrap(),
    )
}

/// Prints the commands for a symbol's tests, each after its folder.
pub fn commands(fixture: &Fixture, name: &str) -> String {
    let project = fixture.project();
    let found = project
        .tests_reaching(&named(fixture, name), Reach::All)
        .unwrap()
        .found;
    let commands = project.test_commands(&found, false).into_iter();
    Vec::from_iter(commands.map(|it| format!("{}: {}", it.folder, it.words.join(" ")))).join("\n")
}

#[test]
fn python_follows_reexports_aliases_constructors_and_fixtures() {
    let fixture = Fixture::new(
        "
== shop/__init__.py
from .price import discount
== shop/price.py
def rate(): return 1
def discount(n): return n * rate()
def unused(): pass
== shop/other.py
def discount(n): return n
== shop/cart.py
from . import price as prices
class Cart:
    def __init__(self):
        self.check()
    def check(self): pass
    def total(self):
        return prices.discount(1)
def bill(thing):
    return thing.total()
== tests/conftest.py
import pytest
from shop.cart import Cart
@pytest.fixture
def cart():
    return Cart()
== tests/test_shop.py
from shop import discount as off
from shop.cart import Cart, bill
def test_alias():
    assert off(1)
def test_typed():
    full = Cart()
    full.total()
def test_untyped(cart):
    bill(cart)
def test_words():
    # rate()
    rate = 'rate()'
    print(rate)
== tests/test_other.py
from shop.other import discount
def test_other():
    discount(1)",
    );
    assert_eq!(
        tests(&fixture, "rate"),
        "test_alias:2 test_typed:3 test_untyped:4?"
    );
    assert_eq!(
        tests(&fixture, "Cart.check"),
        "test_typed:2 test_untyped:3?"
    );
    assert_eq!(tests(&fixture, "unused"), "");
    assert_eq!(path(&fixture, "bill", "rate"), "total? discount rate");
    assert_eq!(path(&fixture, "test_typed", "check"), "__init__ check");
    assert_eq!(path(&fixture, "test_other", "rate"), "none");
    fixture.write("shop/__init__.py", "from .other import discount\n");
    assert_eq!(tests(&fixture, "rate"), "test_typed:3 test_untyped:4?");
}

#[test]
fn rust_follows_paths_globs_and_implicit_methods() {
    let fixture = Fixture::new(
        r#"
== Cargo.toml
[package]
name = "shop"
== src/lib.rs
mod cart;
pub mod price;
pub use cart::Cart;
== src/price.rs
pub fn parse(text: &str) -> u8 { 1 }
#[cfg(test)]
mod tests;
== src/price/tests.rs
use super::*;
#[test]
fn globbed() { assert_eq!(parse("1"), 1); }
#[test]
fn a_method_is_no_function() { "1".parse::<u8>(); }
== src/cart.rs
pub struct Cart;
impl Cart {
    pub fn new() -> Self { crate::price::parse(""); Self }
    pub fn all(texts: &[&str]) { texts.iter().map(|it| it.len()); Vec::<u8>::new(); String::new(); }
}
impl Drop for Cart {
    fn drop(&mut self) {}
}
== tests/whole.rs
use shop::{Cart, price};
#[tokio::test]
async fn made() { Cart::new(); }
#[test]
fn passed() { ["1"].map(price::parse); }"#,
    );
    assert_eq!(tests(&fixture, "parse"), "globbed:1 passed:1? made:2");
    assert_eq!(tests(&fixture, "drop"), "made:1?");
    assert_eq!(path(&fixture, "all", "parse"), "none");
}

#[test]
fn go_tells_packages_and_receivers_apart() {
    let fixture = Fixture::new(
        r#"
== go.mod
module x.org/shop
== a/a.go
package a
type Cart struct{}
func (c *Cart) Total() int { return c.sum() }
func (c *Cart) sum() int { return Rate() }
func Rate() int { return 1 }
== b/b.go
package b
func Rate() int { return 2 }
== b/b_test.go
//go:build linux && slow
package b
import first "x.org/shop/a"
func TestOwn(t *testing.T) { Rate() }
func TestCart(t *testing.T) {
    cart := &first.Cart{}
    cart.Total()
}
func Testify() { first.Rate() }
func ExampleRate() { first.Rate() }"#,
    );
    assert_eq!(tests(&fixture, "a.Rate"), "ExampleRate:1 TestCart:3");
    assert_eq!(tests(&fixture, "b.Rate"), "TestOwn:1");
    assert_eq!(
        commands(&fixture, "b.Rate"),
        ".: go test -tags slow ./b -run ^(TestOwn)$"
    );
}

#[test]
fn c_keeps_static_functions_to_their_file_and_follows_tables() {
    let fixture = Fixture::new(
        "
== CMakeLists.txt
gtest_discover_tests(all)
== a.c
static int helper(void) { return leaf(); }
static const struct ops table = { .run = helper };
int start(void) { return enrol(&table); }
== b.c
static int helper(void) { return 0; }
int other(void) { return helper(); }
int leaf(void) { return 1; }
== a_test.cc
TEST(Start, Works) { EXPECT_EQ(start(), 1); }",
    );
    assert_eq!(path(&fixture, "start", "leaf"), "table helper? leaf");
    assert_eq!(path(&fixture, "other", "leaf"), "none");
    assert!(commands(&fixture, "leaf").ends_with(r"--output-on-failure -R Start\.Works"));
}

#[test]
fn java_takes_a_setup_method_for_its_class() {
    let fixture = Fixture::new(
        "
== pom.xml
<modules><module>core</module></modules>
== core/pom.xml
== core/src/main/java/org/Cart.java
package org;
class Cart { Cart() { check(); } void check() {} int total() { return 1; } }
== core/src/test/java/org/CartTest.java
package org;
class CartTest {
    @BeforeEach void prepare() { cart = new Cart(); }
    @Nested class Full {
        @Test void sums() { Cart own = load(); own.total(); }
    }
}",
    );
    assert_eq!(tests(&fixture, "check"), "CartTest:2");
    assert_eq!(tests(&fixture, "total"), "sums:1");
    assert!(
        commands(&fixture, "total")
            .starts_with(".: mvn test -Dtest=CartTest$Full#sums -pl core -am")
    );
    fixture.remove("core/pom.xml");
    fixture.write("core/build.gradle", "");
    fixture.write("settings.gradle", "");
    assert_eq!(
        commands(&fixture, "total"),
        ".: gradle -p core test --tests CartTest$Full.sums"
    );
}

#[test]
fn javascript_uses_the_projects_runner_and_package_manager() {
    let fixture = Fixture::new(
        r#"
== pnpm-lock.yaml
== web/package.json
{"scripts": {"test": "tsc && NODE_ENV=test mocha -r tsx 'test/**/*.ts'"}}
== web/price.ts
export const rate = () => 1
export function fee() { return 2 }
export function tax() { return 3 }
== web/rates.json
== web/test/price.ts
import { rate, fee, tax } from '../price'
import rates from '../rates.json'
describe('prices', () => {
  it('costs $1 (net)', () => { rate() })
  it('is other', () => {})
})
for (const n of [fee()]) it(`takes ${n}`, () => {})"#,
    );
    assert_eq!(
        commands(&fixture, "rate"),
        r"web: env NODE_ENV=test pnpm exec mocha -r tsx test/price.ts -g costs \$1 \(net\)"
    );
    assert_eq!(tests(&fixture, "fee"), "web/test/price.ts:1");
    assert_eq!(tests(&fixture, "tax"), "", "an import is no call");
    let of_data = fixture.project().tests_of_file(&"web/rates.json".into());
    assert_eq!(listed(&of_data.unwrap()), "web/test/price.ts:1?");
}

#[test]
fn finding_nothing_names_what_was_not_looked_at() {
    let mut fixture = Fixture::new(
        "
== a.py
class Box:
    def get(self): return leaf()
def leaf(): pass
def start(thing): pass
== b.pyx
leaf()
== test_a.py
from a import leaf
def test_leaf(): leaf()",
    );
    fixture.deny("test_a.py");
    let (from, to) = (named(&fixture, "start"), named(&fixture, "leaf"));
    let found = fixture.project().call_path(&from, &to).unwrap();
    assert!(found.steps.is_none());
    assert_eq!(Vec::from_iter(found.gaps.unfollowed), ["get"]);
    assert_eq!(Vec::from_iter(found.gaps.foreign), ["b.pyx".into()]);
    assert_eq!(found.gaps.denied, 1);
    assert_eq!(tests(&fixture, "leaf"), "");
}
