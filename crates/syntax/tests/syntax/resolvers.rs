//! The imports of the languages that load files by path or by declared name, and bundlers' aliases.

use mcp_cli_syntax::Direction::{Forward, Reverse};

use crate::dependencies::{check, graph};
use crate::fixture::Fixture;

#[test]
fn ruby_follows_requires_and_autoloaded_constants() {
    let fixture = Fixture::new(
        "
== app/models/shop/cart.rb
require 'json'
require 'shop/tax'
require_relative '../base'
module Shop
  class Cart
    def items = LineItem.all
  end
end
== app/models/base.rb
== app/models/shop/line_item.rb
class Shop::LineItem; end
== app/models/other/line_item.rb
class Other::LineItem; end
== lib/shop/tax.rb",
    );
    let expected =
        "\napp/models/base.rb\napp/models/shop/line_item.rb\nlib/shop/tax.rb\nexternal json";
    check(&fixture, "app/models/shop/cart.rb", expected);
}

#[test]
fn php_follows_namespaces_functions_and_includes() {
    let fixture = Fixture::new(
        r"
== src/Cart.php
<?php
namespace Shop;
use Shop\Tax\{Rate as R};
use Psr\Log\LoggerInterface;
require __DIR__ . '/../head.inc';
class Cart extends Base { function f(R $r) { money(1); } }
== src/Base.php
<?php namespace Shop;
abstract class Base {}
== src/Other/Base.php
<?php namespace Other;
class Base { public function money() {} }
== src/Tax/Rate.php
<?php
namespace Shop\Tax;
enum Rate {}
== helpers.php
<?php
if (!function_exists('money')) {
    function money($n) {}
}
== head.inc",
    );
    let expected = "\nhead.inc\nhelpers.php\nsrc/Base.php\nsrc/Tax/Rate.php\nexternal Psr\\Log";
    check(&fixture, "src/Cart.php", expected);
}

#[test]
fn namespaces_packages_and_modules_lead_to_the_files_that_declare_a_name() {
    let fixture = Fixture::new(
        "
== cs/App.csproj
== cs/Cart.cs
using System;
namespace Shop.Web;
class Cart : Base { Rate rate; }
== cs/Usings.cs
global using Shop.Tax;
== cs/b.cs
namespace Shop { public abstract record Base; }
== cs/r.cs
namespace Shop.Tax;
enum Rate { A }
== cs/x.cs
namespace Other;
enum Rate { A }
== jvm/cart.kt
package shop
import shop.tax.rounded
import kotlin.math.max
class Cart : Base() { val r = Rate(); val l = Legacy() }
== jvm/all.kt
package shop
internal open class Base
== jvm/round.kt
package shop.tax
fun <T : Number> List<T>.rounded() = 1
== jvm/rate.scala
package shop
final case class Rate()
== jvm/Legacy.java
package shop;
class Legacy {}
== Package.swift
== Sources/App/main.swift
import Foundation
import Shop
let cart = Cart()
== Sources/Shop/cart.swift
public struct Cart {}
== Sources/Other/cart.swift
public struct Cart {}
== lib/cart.ex
defmodule Shop.Cart do
  alias Shop.{Tax}
  use GenServer
  def f, do: Tax.Rate.get()
end
== lib/tax.ex
defmodule Shop.Tax do
end
== lib/rate.ex
defmodule Shop.Tax.Rate do
end",
    );
    check(
        &fixture,
        "cs/Cart.cs",
        "\ncs/b.cs\ncs/r.cs\nexternal System",
    );
    let expected =
        "\njvm/Legacy.java\njvm/all.kt\njvm/rate.scala\njvm/round.kt\nexternal kotlin.math.max";
    check(&fixture, "jvm/cart.kt", expected);
    check(
        &fixture,
        "Sources/App/main.swift",
        "\nSources/Shop/cart.swift\nexternal Foundation",
    );
    check(
        &fixture,
        "lib/cart.ex",
        "\nlib/rate.ex\nlib/tax.ex\nexternal GenServer",
    );
    for path in [
        "cs/Cart.cs",
        "jvm/cart.kt",
        "Sources/App/main.swift",
        "lib/cart.ex",
    ] {
        let found = fixture.project().dependencies(&path.into(), Forward, 1);
        assert_eq!(found.unwrap().untied.len(), 1, "{path}");
    }
}

#[test]
fn only_the_files_that_may_declare_a_name_are_parsed() {
    let fixture = Fixture::new("\n== main.swift\nlet a = Type7()");
    (0..50).for_each(|n| fixture.write(&format!("{n}.swift"), &format!("struct Type{n} {{}}")));
    assert_eq!(
        graph(&fixture, "main.swift", Forward, 1),
        "\nmain.swift > 7.swift"
    );
    assert_eq!(fixture.files_parsed(), 1);
}

#[test]
fn paths_lead_to_files() {
    let fixture = Fixture::new(
        r#"
== app/pubspec.yaml
name: app
== app/lib/main.dart
import 'dart:io';
import 'package:core/cart.dart';
part 'src/part.dart';
== app/lib/src/part.dart
== core/pubspec.yaml
name: core
== core/lib/cart.dart
== plugin/start.lua
local cart = require("shop.cart")
local shop = require "shop"
local json = require "cjson"
== lua/shop/cart.lua
== lua/shop/init.lua
== build.zig
const shop = b.addModule("shop", .{ .root_source_file = b.path("src/root.zig") });
== src/main.zig
const std = @import("std");
const shop = @import("shop");
const tax = @import("tax.zig");
== src/root.zig
== src/tax.zig
== scripts/ci.sh
. "$(dirname "$0")/lib.sh"
source ../settings.conf
source "$1"
== scripts/lib.sh
== settings.conf
== proto/shop/cart.proto
import "shop/tax.proto";
import "google/protobuf/any.proto";
== proto/shop/tax.proto
== infra/main.tf
module "a" { source = "./net" }
module "b" { source = "hashicorp/consul/aws" }
== infra/net/a.tf
== infra/net/b.tf
== db/all.sql
\ir tables.sql
== db/tables.sql
== web/site.scss
@use "colours";
== web/_colours.scss
== web/index.html
<link rel="stylesheet" href="site.scss"><script src="/app.js"></script>
== web/app.js"#,
    );
    for (path, expected) in [
        (
            "app/lib/main.dart",
            "\napp/lib/src/part.dart\ncore/lib/cart.dart\nexternal dart:io",
        ),
        (
            "plugin/start.lua",
            "\nlua/shop/cart.lua\nlua/shop/init.lua\nexternal cjson",
        ),
        ("src/main.zig", "\nsrc/root.zig\nsrc/tax.zig\nexternal std"),
        (
            "scripts/ci.sh",
            "\nscripts/lib.sh\nsettings.conf\nunresolved $1",
        ),
        (
            "proto/shop/cart.proto",
            "\nproto/shop/tax.proto\nexternal google/protobuf/any.proto",
        ),
        (
            "infra/main.tf",
            "\ninfra/net/a.tf\ninfra/net/b.tf\nexternal hashicorp/consul/aws",
        ),
        ("db/all.sql", "\ndb/tables.sql"),
        ("web/site.scss", "\nweb/_colours.scss"),
        ("web/index.html", "\nweb/app.js\nweb/site.scss"),
    ] {
        check(&fixture, path, expected);
    }
}

#[test]
fn the_aliases_of_vite_sveltekit_and_nuxt_are_read() {
    let fixture = Fixture::new(
        r#"
== vite/vite.config.ts
const src = fileURLToPath(new URL('./src', import.meta.url))
export default defineConfig({ resolve: { alias: { '@': src, ui: path.resolve(__dirname, 'src/ui') } } })
== vite/src/App.vue
<script setup lang="ts">
import { total } from '@/cart'
import Row from 'ui/Row.vue'
</script>
== vite/src/cart.ts
== vite/src/ui/Row.vue
== kit/svelte.config.js
export default { kit: { alias: { $parts: 'src/parts' } } }
== kit/src/routes/+page.svelte
<script>
  import { goto } from '$app/navigation'
  import { total } from '$lib/cart'
  import Row from '$parts/Row.svelte'
</script>
== kit/src/lib/cart.js
== kit/src/parts/Row.svelte
== nuxt/nuxt.config.ts
export default defineNuxtConfig({})
== nuxt/app/pages/index.vue
<script setup>
import { total } from '~/cart'
import { tax } from '~~/shared/tax'
</script>
<template><CartRow /></template>
== nuxt/app/cart.ts
== nuxt/app/components/cart/Row.vue
== nuxt/shared/tax.ts"#,
    );
    check(
        &fixture,
        "vite/src/App.vue",
        "\nvite/src/cart.ts\nvite/src/ui/Row.vue",
    );
    let expected = "\nkit/src/lib/cart.js\nkit/src/parts/Row.svelte\nexternal $app";
    check(&fixture, "kit/src/routes/+page.svelte", expected);
    let expected = "\nnuxt/app/cart.ts\nnuxt/app/components/cart/Row.vue\nnuxt/shared/tax.ts";
    check(&fixture, "nuxt/app/pages/index.vue", expected);

    fixture.write(
        "vite/vite.config.ts",
        "export default { resolve: { alias: [{ find: '@', replacement: '/lib' }] } }",
    );
    fixture.write("vite/lib/cart.ts", "");
    assert!(graph(&fixture, "vite/src/App.vue", Forward, 1).contains("> vite/lib/cart.ts"));
}

#[test]
fn the_less_usual_ways_to_reach_a_file_are_followed() {
    let fixture = Fixture::new(
        r#"
== sh/run.sh
bash -e a.sh
sudo env X=1 timeout 5 ./b.sh
sudo cp ./c.sh /bin
for f in ./*.sh; do . "$f"; done
== sh/a.sh
== sh/b.sh
== sh/c.sh
== zig/build.zig
const m = b.createModule(.{ .root_source_file = b.path("root.zig") });
_ = b.createModule(.{ .root_source_file = b.path("main.zig"), .imports = &.{ .{ .name = "lib", .module = m } } });
== zig/main.zig
const l = @import("lib");
== zig/root.zig
== nuxt/nuxt.config.ts
export default defineNuxtConfig({})
== nuxt/app/app.vue
<script setup>import a from '~/a'</script>
== nuxt/app/a.ts
== nuxt/a.ts
== css/a.scss
.a { composes: b from "./b.css" }
.c { @include meta.load-css("c"); content: "d" }
== css/b.css
== css/_c.scss
== web/A.svelte
{#await import('./B.svelte') then B}{/await}
== web/B.svelte
== rb/admin/cart.rb
class Admin::Cart
  def users = User.all
end
== rb/admin/user.rb
module Admin; class User; end; end
== rb/user.rb
class User; end
== cs/A/A.csproj
== cs/A/Main.cs
class Main { void F() { new Foo(); Shop.Deep.Query.Go(); } }
== cs/A/Foo.cs
class Foo {}
== cs/B/B.csproj
== cs/B/Foo.cs
class Foo {}
== cs/B/Query.cs
namespace Shop.Deep;
class Query {}
== kt/main.kt
fun main() = "$LIMIT" plus2 1
== kt/limit.kt
const val LIMIT = 1
== kt/plus.kt
infix fun String.plus2(a: Int) = a"#,
    );
    for (path, expected) in [
        ("sh/run.sh", "\nsh/a.sh\nsh/b.sh\nunresolved $f"),
        ("zig/main.zig", "\nzig/root.zig"),
        ("nuxt/app/app.vue", "\nnuxt/app/a.ts"),
        ("css/a.scss", "\ncss/_c.scss\ncss/b.css"),
        ("web/A.svelte", "\nweb/B.svelte"),
        ("rb/admin/cart.rb", "\nrb/user.rb"),
        ("cs/A/Main.cs", "\ncs/A/Foo.cs\ncs/B/Query.cs"),
        ("kt/main.kt", "\nkt/limit.kt\nkt/plus.kt"),
    ] {
        check(&fixture, path, expected);
    }
    assert_eq!(graph(&fixture, "sh/c.sh", Reverse, 1), "\nunresolved $f");
}
