# shellcheck shell=bash
# Bash completion for ptxlive. It reads the commands and options from the program's own --help.

_ptxlive_offer() { mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "$@" -- "$word"); }

# Prints a line for each spelling of each option: SPELLING ARGUMENT HELP. A flag's argument is "-".
_ptxlive_options() {
    sed -nE 's/^  ((-., )?-[^ ]+)  +/\1 - /p; t; s/^  -/-/p' <<<"$1" |
        sed -E 's/^(-.), ([^ ]+)(.*)/\1\3\n\2\3/'
}

# _ptxlive_value ARGUMENT HELP   offers what an option takes
_ptxlive_value() {
    local choices='^([a-z-]+(, [a-z-]+)* or [a-z-]+)( \(|$)'
    if [[ $2 =~ $choices ]]; then
        choices=${BASH_REMATCH[1]/ or / }
        _ptxlive_offer -W "${choices//,/}"
    elif [[ $1 == FIELD ]]; then
        _ptxlive_offer -W "$(sed -n 's/,//g; s/^Fields: //p' <<<"$help")"
    elif [[ $1 == DIR ]]; then
        compopt -o dirnames 2>/dev/null
    elif [[ $1 =~ ^(FILE|PATH|SCRIPT)$ ]]; then
        compopt -o default 2>/dev/null
    fi
}

# Succeeds if the word belongs to another program's command line, and then offers what fits there.
_ptxlive_passed_on() {
    local usage=${help%%$'\n'*} i
    for ((i = 2; i < COMP_CWORD; i++)); do
        case ${COMP_WORDS[i]} in
        --) [[ $usage != *' -- '* ]] || ((i + 1 < COMP_CWORD)) || _ptxlive_offer -c ;;
        nvcc | */nvcc) [[ $usage == *' nvcc '* ]] || continue ;;
        *) continue ;;
        esac
        compopt -o default 2>/dev/null
        return 0
    done
    return 1
}

_ptxlive() {
    local program=${1/#\~\//$HOME/} word=${2#=} previous=$3 command=${COMP_WORDS[1]}
    local commands help options spelling argument text
    COMPREPLY=()
    commands=$("$program" --help 2>/dev/null | awk '/^  [a-z]/ { printf "%s ", $1 }')
    if [[ $COMP_CWORD == 1 && $word != -* || $COMP_CWORD == 2 && $command == help ]]; then
        _ptxlive_offer -W "$commands"
        compopt -o default 2>/dev/null
        return 0
    fi
    [[ " $commands" == *" $command "* ]] || command=report
    help=$("$program" "$command" --help 2>/dev/null)
    options=$(_ptxlive_options "$help")
    ! _ptxlive_passed_on || return 0

    # Bash splits --color=never at the equals sign.
    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
    while read -r spelling argument text; do
        if [[ $spelling == "$previous" && $argument != - ]]; then
            _ptxlive_value "$argument" "$text"
            return 0
        fi
    done <<<"$options"

    if [[ $word == -* ]]; then
        _ptxlive_offer -W "$(cut -d' ' -f1 <<<"$options")"
        ((COMP_CWORD > 1)) || _ptxlive_offer -W --version
    else
        [[ ${help%%$'\n'*} != *' nvcc '* ]] || _ptxlive_offer -W nvcc
        compopt -o default 2>/dev/null
    fi
    return 0
}

complete -F _ptxlive ptxlive
