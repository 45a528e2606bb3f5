# jobwarden's completions for fish.

# Lines of command|word|value|help. The word "-" stands for the command's operands.
set -g __jobwarden_table (string split --no-empty \n -- '@table@')

# Whether the command so far is this one. After `run --` it is "run --".
function __jobwarden_in
    set -l command
    for word in (commandline -opc)[2..]
        if test "$command $word" = 'run --'; or string match -q -- (string join ' ' -- $command $word)'|*' $__jobwarden_table
            set -a command $word
        end
    end
    test "$command" = "$argv"
end

function __jobwarden_complete_job
    set -l words (commandline -opc)
    set -e words[1..(contains -i -- -- $words)]
    complete -C (string join ' ' -- (string escape -- $words) (commandline -ct))
end

complete -c jobwarden -f
complete -c jobwarden -n '__jobwarden_in run --' -a '(__jobwarden_complete_job)'

for line in $__jobwarden_table
    set -l fields (string split '|' -- $line)
    set -l rule -c jobwarden -n "__jobwarden_in $fields[1]"
    if string match -q -- '--*' $fields[2]
        set -a rule -l (string sub -s 3 -- $fields[2]) -d $fields[4]
        test -n $fields[3]; and set -a rule -r
    else if test $fields[2] != -
        set -a rule -a $fields[2] -d $fields[4]
    end
    switch $fields[3]
        case PATH
            complete $rule -F
        case DIR
            complete $rule -f -a '(__fish_complete_directories)'
        case JOB
            complete $rule -a last
        case WHAT
            complete $rule -f -a 'bash zsh fish man'
        case '*'
            complete $rule -f
    end
end
