//! Each language's way of writing calls and tests, and the command that runs those.

use crate::calls::{commands, tests};
use crate::fixture::Fixture;

/// In each project, the test `sums` calls `total`, which calls `round_off`.
#[track_caller]
fn check(files: &str, expected_tests: &str, expected_command: &str) {
    let fixture = Fixture::new(files);
    let found = (
        tests(&fixture, "round_off"),
        commands(&fixture, "round_off"),
    );
    assert_eq!((&*found.0, &*found.1), (expected_tests, expected_command));
}

const RUBY_CART: &str = "
== lib/cart.rb
class Cart
  def total
    round_off if valid?
  end
  def count
    round_off = 1
    round_off
  end
  def round_off = 1
end";

#[test]
fn ruby_calls_need_no_brackets() {
    let spec = "
== Gemfile
== spec/cart_spec.rb
RSpec.describe Cart do
  it 'sums' do
    expect(Cart.new.total).to eq 1
  end
  it('counts') { Cart.new.count }
end";
    check(
        &format!("{RUBY_CART}{spec}"),
        "sums:2?",
        ".: bundle exec rspec spec/cart_spec.rb:2",
    );
    let test = "
== test/cart_test.rb
class CartTest < Minitest::Test
  def test_sums = assert Cart.new.total
end";
    let expected = ".: ruby -Ilib:test:spec test/cart_test.rb -n /^(test_sums)$/";
    check(&format!("{RUBY_CART}{test}"), "test_sums:2?", expected);
    let expected = ".: bin/rails test test/cart_test.rb:2";
    check(
        &format!("{RUBY_CART}{test}\n== bin/rails"),
        "test_sums:2?",
        expected,
    );
}

#[test]
fn php_runs_phpunit() {
    let files = r"
== composer.json
{}
== src/Cart.php
<?php
class Cart {
    function total() { return $this->round_off(); }
    function round_off() {}
}
== tests/CartTest.php
<?php
class CartTest extends TestCase {
    /** @test */
    public function sums() { $cart = new Cart(); $cart->total(); }
    public function testOther() {}
}";
    check(
        files,
        "sums:2",
        r".: vendor/bin/phpunit --filter /::(sums)\b/ tests/CartTest.php",
    );
}

#[test]
fn csharp_filters_by_class_and_method() {
    let files = "
== src/Cart.cs
namespace Shop;
class Cart { public int Total => round_off(); int round_off() => 1; }
== tests/Shop.Tests.csproj
== tests/CartTests.cs
namespace Shop.Tests {
    class CartTests {
        [Theory, InlineData(1)]
        public void Sums(int n) { var cart = new Cart(); Assert.Equal(n, cart.Total); }
    }
}";
    let expected =
        ".: dotnet test tests/Shop.Tests.csproj --filter FullyQualifiedName~CartTests.Sums";
    check(files, "Sums:2", expected);
}

#[test]
fn kotlin_and_scala_run_with_gradle_and_sbt() {
    let files = "
== build.gradle.kts
== src/main/kotlin/Cart.kt
fun round_off(block: () -> Int) = block()
fun total() = round_off { 1 }
== src/test/kotlin/CartTest.kt
class CartTest {
    @Test
    fun `it sums`() { total() }
}";
    check(
        files,
        "it sums:2",
        ".: gradle :test --tests CartTest.it sums",
    );
    let files = r#"
== build.sbt
== src/main/scala/Cart.scala
object Cart {
  def round_off = 1
  def total = round_off
}
== src/test/scala/CartSuite.scala
class CartSuite extends FunSuite {
  test("sums") { assert(Cart.total == 1) }
}"#;
    check(files, "sums:2", ".: sbt testOnly *CartSuite");
}

#[test]
fn swift_reaches_an_initialiser_through_its_type() {
    let files = "
== Package.swift
== Sources/Shop/Cart.swift
func round_off() {}
struct Cart { init() { round_off() } }
== Tests/ShopTests/CartTests.swift
import XCTest
@testable import Shop
final class CartTests: XCTestCase {
    func testSums() { _ = Cart() }
}";
    check(
        files,
        "testSums:2",
        ".: swift test --filter CartTests/testSums",
    );
}

#[test]
fn dart_filters_by_title() {
    let files = "
== pubspec.yaml
name: shop
== lib/cart.dart
int round_off() => 1;
int total() => round_off();
== test/cart_test.dart
import 'package:shop/cart.dart';
void main() {
  test('sums (net)', () { total(); });
}";
    check(
        files,
        "sums (net):2?",
        r".: dart test test/cart_test.dart --name=sums \(net\)",
    );
}

#[test]
fn elixir_follows_pipelines_through_every_clause() {
    let files = r#"
== mix.exs
== lib/cart.ex
defmodule Cart do
  def total([]), do: 0
  def total(items), do: items |> round_off
  defp round_off(n), do: n
end
== test/cart_test.exs
defmodule CartTest do
  test "sums" do
    assert Cart.total([1]) == 1
  end
end"#;
    check(files, "sums:2", ".: mix test test/cart_test.exs:2");
}

#[test]
fn lua_names_a_module_as_it_likes() {
    let files = r#"
== src/cart.lua
local M = {}
function M:round_off() end
function M:total() return self:round_off() end
return M
== spec/cart_spec.lua
local Cart = require "cart"
describe("cart", function()
  it("sums, net", function() Cart:total() end)
end)"#;
    check(
        files,
        "sums, net:2",
        ".: busted --filter=sums. net spec/cart_spec.lua",
    );
}

#[test]
fn zig_tests_lie_beside_the_code() {
    let files = r#"
== cart.zig
fn round_off() void {}
fn total() void { round_off(); }
test "sums" { total(); }"#;
    check(files, "sums:2", ".: zig test cart.zig --test-filter sums");
}

#[test]
fn a_shell_function_is_called_as_a_command() {
    let files = r#"
== cart.sh
round_off() { :; }
total() { echo 1 | round_off; }
count() { echo "round_off"; }
== test/cart.bats
load ../cart.sh
@test "sums" {
  run total
}
@test "counts" {
  count
}"#;
    check(files, "sums:2?", ".: bats -f ^(sums)$ test/cart.bats");
}
