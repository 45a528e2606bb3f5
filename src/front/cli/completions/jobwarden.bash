# jobwarden's completions for bash.
# shellcheck shell=bash

# Lines of command|word|value|help. The word "-" stands for the command's operands.
_jobwarden_table='@table@'

_jobwarden() {
  local current=$2 previous=$3 command='' at owner word value offered=() wanted='' operand=''
  for ((at = 1; at < COMP_CWORD; at++)); do
    word=${COMP_WORDS[at]}
    if [[ $word == -- && $command == run ]]; then
      if declare -F _command_offset >/dev/null; then _command_offset $((at + 1)); else compopt -o default; fi
      return
    fi
    [[ $_jobwarden_table == *$'\n'"${command:+$command }$word|"* ]] && command=${command:+$command }$word
  done
  # Bash makes three words of --name=value.
  if [[ $previous == = ]]; then previous=${COMP_WORDS[COMP_CWORD - 2]}; fi

  while IFS='|' read -r owner word value _; do
    [[ $word && $owner == "$command" ]] || continue
    if [[ $word == - ]]; then
      operand=$value
    else
      offered+=("$word")
      [[ $word == "$previous" ]] && wanted=$value
    fi
  done <<<"$_jobwarden_table"
  [[ $wanted || $current == -* ]] || wanted=$operand

  case $wanted in
    '') ;;
    PATH) offered=() && compopt -o default ;;
    DIR) offered=() && compopt -o dirnames ;;
    JOB) offered=(last) ;;
    COMMAND) offered=(--) ;;
    WHAT) offered=(bash zsh fish man) ;;
    *) offered=() ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "${offered[*]}" -- "$current")
}

complete -F _jobwarden jobwarden
