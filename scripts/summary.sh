# shellcheck shell=bash

# run_checks calls a function with each of its other arguments, even after one
# has failed, and ends with a summary. It fails if any did.
run_checks() {
	local runner=$1 summary=() failed=0 check start verdict status
	for check in "${@:2}"; do
		printf '\n==> %s\n' "$check"
		start=$SECONDS verdict=ok
		# On a line of its own, because in a condition bash would ignore set -e.
		(set -e && "$runner" "$check")
		status=$?
		((status == 0)) || verdict=FAILED failed=1
		summary+=("$(printf '%-12s %-7s %4d s' "$check" "$verdict" $((SECONDS - start)))")
	done
	printf '\n==> summary\n'
	printf '%s\n' "${summary[@]}"
	((failed == 0))
}
