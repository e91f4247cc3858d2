use insta::assert_snapshot;
use proptest::prelude::*;
use serde_json::json;
use strum::IntoEnumIterator;
use toolwright_model::expression::{Expression, Function, Interpolation};
use toolwright_model::graph::Action;

use crate::{check, compile, seeded, with_steps};

fn parse(text: &str) -> Option<Interpolation> {
    let list = json!([{ "id": "a", "type": "assign", "parameters": { "target": text } }]);
    let workflow = compile(&[("workflow.yaml", &with_steps(&list.to_string()))]).output?;
    let Action::Assign(assign) = &workflow.graph.stages[0].steps[0].action else { panic!("{workflow:?}") };
    Some(assign.target.clone())
}

#[test]
fn the_grammar_is_calls_quotes_and_atoms() {
    let texts = [
        "a ${'b'} ${} ${ } ${c",
        "${ Variables.a.b }${1e3}",
        "${ISBLANK( concat('a, (', \"'\", x) )}",
        "${f()}",
        "${'}'}",
    ];
    assert_snapshot!(texts.map(|text| format!("{text}  =>  {}\n", json!(parse(text)))).concat(), @r#"
    a ${'b'} ${} ${ } ${c  =>  [{"text":"a b ${}  ${c"}]
    ${ Variables.a.b }${1e3}  =>  [{"atom":"a.b"},{"atom":"1e3"}]
    ${ISBLANK( concat('a, (', "'", x) )}  =>  [{"call":["isBlank",[{"call":["concat",[{"text":"a, ("},{"text":"'"},{"atom":"x"}]]}]]}]
    ${f()}  =>  [{"atom":"f()"}]
    ${'}'}  =>  [{"atom":"'"},{"text":"'}"}]
    "#);
}

#[test]
fn mistakes_point_at_their_own_expression() {
    assert_snapshot!(check(&with_steps(r#"
  - id: a
    type: assign
    parameters:
      value: |
        折扣 ${uper(a)} ${if(a, a)}
          ${a + 1} ${run.json.items[0]} ${concat(${a}, a)}
        ${'x' == 'y'} ${now()} ${a
  - { id: b, type: assign, parameters: { value: "\t\"${max(1, 2)}" } }"#)), @"
    6:12: error[INVALID_EXPRESSION]: there is no function `uper` (did you mean `upper`?)
    6:23: error[INVALID_EXPRESSION]: `if` needs 3 arguments, but it has 2 (write `if(a, b, c)`)
    7:11: warning[INVALID_EXPRESSION]: `a + 1` is read as the name of one variable (there are no operators: call a function, such as `add(a, b)`, `gt(a, b)`, `eq(a, b)` or `if(c, a, b)`)
    7:20: warning[INVALID_EXPRESSION]: `run.json.items[0]` is read as the name of one variable (an index follows a dot, as in `run.json.items.0`)
    7:41: warning[INVALID_EXPRESSION]: `concat(${a` is read as the name of one variable (an expression ends at the first `}`: inside one, write `name` for `${name}`)
    8:9: warning[INVALID_EXPRESSION]: `'x' == 'y'` is one piece of text, from its first quote to its last (there are no operators or escapes: use `concat(a, b)`, `eq(a, b)`, or the other kind of quote)
    8:23: warning[INVALID_EXPRESSION]: `now()` is read as the name of one variable (a call is `function(a, b)`, with at least one argument, and every parenthesis and quote closed)
    8:32: warning[INVALID_EXPRESSION]: this `${` is never closed, so it stays as text (end the expression with `}`)
    9:54: error[INVALID_EXPRESSION]: there is no function `max` (the functions are `if`, `concat`, `isBlank`, `not`, `and`, `or`, `length`, `upper`, `lower`, `trim`, `json`, `add`, `sub`, `mul`, `div`, `eq`, `lt`, `lte`, `gt`, `gte`)
    ");
}

#[test]
fn whatever_can_be_set_may_be_read() {
    let names = "input a.b total 5 TRUE run.id run.input run.json run.json.x.0 vars.URL workflow_call.lifecycle \
        steps.a.b.output steps.a.b.json.x.y steps.a.b.annotations.k";
    let value: String = names.split(' ').map(|name| format!("${{{name}}}")).collect();
    let list = format!("[{{ id: a.b, type: assign, parameters: {{ target: total, value: '{value}' }} }}]");
    assert_eq!(check(&with_steps(&list)), "");
}

#[test]
fn a_variable_that_nothing_sets_is_a_warning() {
    let value = "${totl} ${steps.prise.output} ${steps.price.ouput} ${price.discount} ${input.tier} ${gold}";
    let assign_to = |target| {
        let list = format!("[{{ id: price, type: assign, parameters: {{ target: '{target}', value: '{value}' }} }}]");
        check(&with_steps(&list))
    };
    assert_snapshot!(assign_to("total"), @"
    1:75: warning[UNSET_VARIABLE]: nothing sets `totl`, so it is empty (did you mean `total`?)
    1:83: warning[UNSET_VARIABLE]: nothing sets `steps.prise.output`, so it is empty (did you mean `price`?)
    1:105: warning[UNSET_VARIABLE]: nothing sets `steps.price.ouput`, so it is empty (did you mean `output`?)
    1:126: warning[UNSET_VARIABLE]: nothing sets `price.discount`, so it is empty (did you mean `steps.price.json.discount`?)
    1:144: warning[UNSET_VARIABLE]: nothing sets `input.tier`, so it is empty (a field of the run's input is `run.json.tier`)
    1:158: warning[UNSET_VARIABLE]: nothing sets `gold`, so it is empty (set it with an `assign` step, or put it in quotes if it is meant as text)
    ");
    assert_eq!(assign_to("${input}"), "");
}

fn expression() -> impl Strategy<Value = Expression> {
    let leaf =
        prop_oneof!["[a-z ,()\"折${]{1,6}".prop_map(Expression::Text), "[a-z0-9_.-]{1,6}".prop_map(Expression::Atom)];
    leaf.prop_recursive(5, 32, 4, |inner| {
        (prop::sample::select(Function::iter().collect::<Vec<_>>()), prop::collection::vec(inner, 1..5))
            .prop_filter("too few arguments", |(function, arguments)| arguments.len() >= function.fewest_arguments())
            .prop_map(|(function, arguments)| Expression::Call(function, arguments))
    })
}

fn print(expression: &Expression) -> String {
    match expression {
        Expression::Text(text) => format!("'{text}'"),
        Expression::Atom(name) => name.clone(),
        Expression::Call(function, arguments) => {
            format!("{function}({})", arguments.iter().map(print).collect::<Vec<_>>().join(", "))
        }
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_printed_expression_parses_back(expression in expression()) {
        prop_assert_eq!(parse(&format!("${{{}}}", print(&expression))), Some(Interpolation(vec![expression])));
    }

    #[test]
    fn any_text_parses_with_its_literal_parts_merged(text in r#"(\$\{|\}|not\(|[$(),'" a折]){0,20}"#) {
        let parts = parse(&text).unwrap_or_default().0;
        prop_assert!(!parts.windows(2).any(|pair| matches!(pair, [Expression::Text(_), Expression::Text(_)])));
        if !text.contains("${") {
            prop_assert_eq!(Interpolation(parts).as_literal().map(String::from), Some(text));
        }
    }
}
