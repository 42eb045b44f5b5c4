// Claims: sentences that are tested against the results. `#claim(test)[sentence]` ties the two together.
//
// A test here only describes what is to be tested. `simstudy reproduce` collects the descriptions
// and judges them with simstudy.claims, by the same rules as a claim that is stated in Python.

#import "results.typ": need-estimate

// Stops with an error unless the value is one of the tests below.
#let need-test(value) = assert(
  type(value) == dictionary and "test" in value,
  message: "a claim needs a test such as above(a, b) or same(a, b), not true or false",
)
// Describes the test of this name on these estimates.
#let of-estimates(name, ..estimates) = {
  for each in estimates.pos() { need-estimate(each) }
  (test: name, estimates: estimates.pos())
}

// These test estimates, and allow for their Monte Carlo error. docs/claims.md gives the rules.
#let above(a, b) = of-estimates("above", a, b)
#let positive(a) = of-estimates("positive", a)
#let negative(a) = of-estimates("negative", a)
#let falling(estimates) = of-estimates("falling", ..estimates)
#let within(a, value, tolerance) = {
  assert((value, tolerance).all(each => type(each) in (int, float)), message: "within needs a plain value and tolerance")
  of-estimates("within", a) + (value: value, tolerance: tolerance)
}
// This tests two exact values, such as names or counts, for equality.
#let same(found, expected) = (test: "same", found: found, expected: expected)

// These combine tests. `test` is a function that gives the test for one of the items.
#let at-least(count, items, test) = {
  let parts = items.map(test)
  for part in parts { need-test(part) }
  (test: "at_least", count: count, parts: parts)
}
#let every(items, test) = at-least(items.len(), items, test)
#let all-of(..tests) = every(tests.pos(), test => test)

// A sentence as plain text, with its mathematics on one line.
#let plain(body) = {
  if type(body) == str { return body }
  let fields = body.fields()
  if "text" in fields { return plain(body.text) }
  if "children" in fields { return body.children.map(plain).sum(default: "") }
  if "body" in fields { return plain(body.body) }
  if "child" in fields { return plain(body.child) }
  if "radicand" in fields { return "√" + plain(body.radicand) }
  if "accent" in fields { return plain(body.base) + str(body.accent) }
  if "num" in fields { return plain(body.num) + "/" + plain(body.denom) }
  if "base" in fields {
    let script(name, mark) = if fields.at(name, default: none) == none { "" } else { mark + plain(fields.at(name)) }
    return plain(body.base) + script("b", "_") + script("t", "^")
  }
  if body.func() == smartquote { "'" } else { " " }
}

// This input holds the sentences of the claims that failed, one on each line.
#let not-established = sys.inputs.at("not-established", default: "").split("\n")

// Prints the sentence, and records it with its test. A sentence that was not established is red.
#let claim(test, body, check-words: true) = {
  need-test(test)
  let sentence = plain(body).split().join(" ", default: "")
  assert(sentence != "", message: "a claim needs its sentence, as text")
  [#metadata((sentence: sentence, test: test, check_words: check-words))<simstudy-claim>]
  if sentence in not-established {
    text(fill: rgb("#c0392b"))[#body _(not established by this run)_]
  } else {
    body
  }
}
