#!/usr/bin/env bats
# The manual's examples print what it shows.
load helpers
load guide

@test "the examples in the README and the reference pages hold" {
    ptxas --version | grep -q 'V13\.0\.88' || skip "the manual shows the figures of ptxas 13.0.88"
    for page in README.md docs/{report,steps,questions,annotate}.md; do
        mkdir "$BATS_TEST_TMPDIR/${page##*/}" && cd "$BATS_TEST_TMPDIR/${page##*/}"
        PAGE=$page follow_guide ""
    done
}
