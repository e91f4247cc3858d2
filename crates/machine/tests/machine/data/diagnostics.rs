use super::compile;

/// Lines count from the one on which the list's literal opens.
fn check(steps: &str) -> String {
    let diagnostics = compile(&format!("steps: {steps}\nname: w")).diagnostics;
    diagnostics.iter().map(|diagnostic| format!("{diagnostic}\n").replacen("workflow.yaml:", "", 1)).collect()
}

#[test]
fn literal_parameters_are_judged_at_load() {
    insta::assert_snapshot!(check(
        "
  - { id: a, type: transform, op: upercase, count: many }
  - { id: b, type: transform, op: template }
  - { id: c, type: transform, op: json_parse, template: x }
  - { id: d, type: guard, parameters: { check: regexp } }
  - { id: e, type: guard, parameters: { check: regex, pattern: '(' } }
  - { id: f, type: guard, parameters: { check: max_length, max: 0 } }
  - { id: g, type: guard, parameters: { check: contains } }
  - { id: h, type: retrieve_facts, top_k: 101 }"
    ));
}

#[test]
fn a_mistake_in_a_template_is_reported_at_its_place_in_the_file() {
    insta::assert_snapshot!(check(
        r#"
  - id: folded
    type: transform
    op: template
    template: >- # comment
      {{~ 折扣 = 1 ~}}
      {{ jsn(1) }}
  - id: literal
    type: transform
    op: template
    template: |
      'text'

      {{ if true }}
  - { id: a, type: transform, op: template, template: '{{ ''a'' | b }}' }
  - { id: b, type: transform, op: template, template: "\u00e9\n\"{{ data = 1 }}" }
  - { id: c, type: transform, op: template, template: "{{ get(data, 'a') }}" }
  - { id: d, type: transform, op: template, template: "{{ json data }}" }
  - { id: e, type: transform, op: template, template: "{{ while true }}" }
  - { id: f, type: transform, op: template, template: "{{ end }}" }
  - { id: g, type: transform, op: template, template: "{{ [1 + }}" }
  - { id: h, type: transform, op: template, template: "{{ {a: 1 }}" }"#
    ));
}
