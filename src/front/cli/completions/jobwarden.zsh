#compdef jobwarden

# Lines of command|word|value|help. The word "-" stands for the command's operands.
local table='@table@'
local command at line wanted operand previous=$words[CURRENT-1]
local -a fields commands_here options_here

for ((at = 2; at < CURRENT; at++)); do
  if [[ $words[at] == -- && $command == run ]]; then
    shift $at words
    ((CURRENT -= at))
    _normal
    return
  fi
  [[ $table == *$'\n'"${command:+$command }$words[at]|"* ]] && command=${command:+$command }$words[at]
done
if [[ $PREFIX == --*=* ]]; then
  previous=${PREFIX%%=*}
  compset -P 1 '*='
fi

for line in ${(f)table}; do
  fields=("${(@s:|:)line}")
  [[ $fields[1] == "$command" ]] || continue
  case $fields[2] in
    -) operand=$fields[3] ;;
    --*) options_here+=("$fields[2]:$fields[4]") ;;
    *) commands_here+=("$fields[2]:$fields[4]") ;;
  esac
  [[ $fields[2] == "$previous" && $previous == --* ]] && wanted=$fields[3]
done
[[ -n $wanted || $PREFIX == -* ]] || wanted=$operand

case $wanted in
  '')
    if [[ $PREFIX == -* || $#commands_here == 0 ]]; then
      _describe -t options option options_here
    else
      _describe -t commands command commands_here
    fi ;;
  PATH) _files ;;
  DIR) _files -/ ;;
  JOB) compadd last ;;
  COMMAND) compadd -- -- ;;
  WHAT) compadd bash zsh fish man ;;
  *) _message $wanted ;;
esac
