#!/bin/sh
# Prints what is wrong with the changelog entry in $1, a line for each fault, and fails if there is any.

status=0
fault() {
  echo "$1"
  status=1
}

[ "${#1}" -le 100 ] || fault "It is longer than 100 characters."
case $1 in *.) ;; *) fault "It does not end with a full stop." ;; esac
for word in seamless robust various refactor; do
  case $1 in *"$word"*) fault "\`$word\` tells a customer nothing." ;; esac
done
exit $status
