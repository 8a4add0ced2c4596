//! An edit by symbol leaves what surrounds the symbol in working order.

use testkit::{Project, Value, json};

#[track_caller]
fn check(target: &str, before: &str, mut edit: Value, after: &str) {
    let (project, path) = (Project::new(), target.split('#').next().unwrap());
    edit["path"] = target.into();
    for line_end in ["\n", "\r\n"] {
        project.write(path, before.replace('\n', line_end));
        project.rpc().call("fs.edit", json!({"edits": [edit]}));
        assert_eq!(project.read(path), after.replace('\n', line_end), "{edit}");
    }
}

#[test]
fn a_list_keeps_its_commas() {
    let table = |columns: &str| format!("CREATE TABLE t (\n{columns});\n");
    let before = table("  a int, -- one\n  b int -- two\n");
    let insert = |side| json!({"insert": side, "new": "c int"});
    for (name, edit, columns) in [
        ("a", json!({"delete": true}), "  b int -- two\n"),
        ("b", json!({"delete": true}), "  a int -- one\n"),
        (
            "a",
            json!({"new": "a text,"}),
            "  a text, -- one\n  b int -- two\n",
        ),
        (
            "a",
            insert("after"),
            "  a int, -- one\n  c int,\n  b int -- two\n",
        ),
        (
            "b",
            insert("before"),
            "  a int, -- one\n  c int,\n  b int -- two\n",
        ),
        (
            "b",
            insert("after"),
            "  a int, -- one\n  b int, -- two\n  c int\n",
        ),
    ] {
        check(&format!("q.sql#{name}"), &before, edit, &table(columns));
    }
    let before = "enum E {\n  A,\n  B;\n}\n";
    let after = json!({"insert": "after", "new": "C // last"});
    check(
        "E.java#B",
        before,
        after,
        "enum E {\n  A,\n  B,\n  C; // last\n}\n",
    );
    check(
        "E.java#B",
        before,
        json!({"delete": true}),
        "enum E {\n  A;\n}\n",
    );
}

#[test]
fn an_insertion_goes_above_the_statements_that_describe_a_function() {
    let insert = |new| json!({"insert": "before", "new": new});
    let ruby = "class A\n  def a\n  end\n@  # Counts.\n  sig do\n    returns(Integer)\n  end\n  def b\n  end\nend\n";
    let [before, after] = ["", "  def c; end\n"].map(|it| ruby.replace('@', it));
    check("a.rb#b", &before, insert("def c; end"), &after);

    let elixir = "defmodule A do\n~  @doc \"\"\"\n  A badge.\n  \"\"\"\n  attr :n, :integer\n  slot :inner\n\n  def badge(a), do: a\nend\n";
    let [before, after] = ["", "  def c, do: 1\n"].map(|it| elixir.replace('~', it));
    check("a.ex#badge", &before, insert("def c, do: 1"), &after);
}

#[test]
fn indenting_new_text_leaves_a_strings_value_alone() {
    check(
        "a.rb#f",
        "class A\n  def f\n  end\nend\n",
        json!({"new": "def f\n  <<-X\nraw\n  X\nend"}),
        "class A\n  def f\n    <<-X\nraw\n  X\n  end\nend\n",
    );
    check(
        "a.py#f",
        "class A:\n    def f(self):\n        pass\n",
        json!({"new": "def f(self):\n    '''One.\n    Two.'''\n    return '''a\nb\n c'''"}),
        "class A:\n    def f(self):\n        '''One.\n        Two.'''\n        return '''a\nb\n c'''\n",
    );
}

#[test]
fn what_is_no_item_of_a_list_neither_gains_nor_costs_a_comma() {
    let after = |new| json!({"insert": "after", "new": new});
    let python = "A = 1,\nB = 2\n";
    check("a.py#B", python, json!({"delete": true}), "A = 1,\n");
    check("a.py#B", python, after("C = 3"), "A = 1,\nB = 2\nC = 3\n");
    let java = "enum E {\n  A,\n  B;\n}\n";
    check(
        "E.java#B",
        java,
        after("int z;"),
        "enum E {\n  A,\n  B;\n  int z;\n}\n",
    );
    let rust = "enum E {\n    A, // old\n    B\n}\n";
    let attribute = json!({"insert": "before", "new": "#[cfg(test)]"});
    check(
        "a.rs#A",
        rust,
        attribute,
        &rust.replace("    A", "    #[cfg(test)]\n    A"),
    );
    check(
        "a.rs#A",
        rust,
        json!({"new": "A // new"}),
        &rust.replace("old", "new"),
    );

    let project = Project::with_files(&[("a.rs", "enum E {\n    A,\n    B,\n    C\n}\n")]);
    let edits = ["a.rs#B", "a.rs#C"].map(|it| json!({"path": it, "delete": true}));
    project.rpc().call("fs.edit", json!({"edits": edits}));
    assert_eq!(project.read("a.rs"), "enum E {\n    A,\n}\n");
}

#[test]
fn new_text_is_read_by_the_rules_of_the_code_around_it() {
    let new = |text| json!({"new": text});
    let php = "<?php\nclass A\n{\n    function f()\n    {\n        return 1;\n    }\n}\n";
    check(
        "a.php#f",
        php,
        new("function f()\n{\n    return 2;\n}"),
        &php.replace('1', "2"),
    );
    let vue = "<script>\n  function f() {\n    return 1\n  }\n</script>\n";
    let text = "function f() {\n  return `a\nb`\n}";
    check("a.vue#f", vue, new(text), &vue.replace('1', "`a\nb`"));
    let object = "const o = {\n  a() {},\n  b() {},\n}\n";
    let text = "a: () => `x // y`";
    check("a.ts#a", object, new(text), &object.replace("a() {}", text));
    check(
        "a.py#N",
        "N = 4  # noqa\n",
        new("N = 8 // 2"),
        "N = 8 // 2  # noqa\n",
    );
    let test = "function add() {}\ndescribe('add()', () => {})\n";
    check(
        "a.test.ts#add()",
        test,
        new("it('b', f)"),
        "function add() {}\nit('b', f)\n",
    );
}
