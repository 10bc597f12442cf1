# bash completion for itt-top(1)
# shellcheck shell=bash disable=SC2207

# The PIDs of instrumented processes, in the directory that the line names.
_itt_top_pids()
{
    local i dir=()
    for ((i = 1; i < cword - 1; i++)); do
        case ${words[i]} in
            --dir) dir=(--dir "${words[i + 1]}") ;;
            --dir=*) dir=("${words[i]}") ;;
        esac
    done
    "${words[0]/#\~/$HOME}" list "${dir[@]}" 2>/dev/null | awk 'NR > 1 && $1 > 0 { print $1 }'
}

_itt_top()
{
    local cur prev words cword split
    _init_completion -s || return

    local commands='report record diff exec env list clean doctor' command=watch
    [[ $cword -gt 1 && " $commands " == *" ${words[1]} "* ]] && command=${words[1]}

    # What follows "--", or exec's options, is another command's line.
    local i
    for ((i = 1; i < COMP_CWORD; i++)); do
        if [[ ${COMP_WORDS[i]} == -- ]]; then
            _command_offset $((i + 1))
            return
        fi
    done
    for ((i = 2; i <= COMP_CWORD; i++)); do
        if [[ $command == exec && ${COMP_WORDS[i]} != [-=]* &&
            ${COMP_WORDS[i - 1]} != @(--dir|--color|=) ]]; then
            _command_offset $i
            return
        fi
    done

    local metrics='total self count mean min p50 p90 p99 p999 max open cpu ready blocked faults imbalance' choices=
    case $prev in
        -p | --pid)
            local before=${cur%"${cur##*,}"}
            COMPREPLY=($(compgen -P "$before" -W "$(_itt_top_pids)" -- "${cur##*,}"))
            return
            ;;
        -o | --output)
            _filedir
            return
            ;;
        --dir)
            _filedir -d
            return
            ;;
        -f | --format)
            choices='text json'
            [[ $command == diff ]] || choices+=' csv folded trace prometheus pprof'
            ;;
        --sort) choices="name total% self% cpu% ready% blocked% rate $metrics" ;;
        --metric) choices=$metrics ;;
        --when) choices='stuck starved deadlock' ;;
        --color) choices='auto always never' ;;
        -d | --delay | --duration | --skip | -n | --count | --domain | --thread | --task | --idle | \
            --by | --slow | --fail-above | --min-count | --at | --max-size)
            return
            ;;
    esac
    $split && [[ ! $choices ]] && return

    if [[ ! $choices && $cur == -* ]]; then
        local sources='--pid --demo --all --wait --delay --duration --skip --stacks --interrupt --locks --whole-life'
        local tables='--count --follow --domain --thread --task --idle --sort --by --at'
        case $command in
            watch) choices="$sources $tables --no-mouse --no-stacks" ;;
            report) choices="$sources $tables --format --output --slow" ;;
            record) choices="$sources --output --force --when --max-size" ;;
            diff) choices='--format --output --domain --task --by --metric --fail-above --min-count --whole-life' ;;
            exec) choices='--locks --standby --allow-ptrace' ;;
            env) choices='--plain --locks --standby --allow-ptrace' ;;
            clean) choices=--dry-run ;;
        esac
        choices+=' --dir --ascii --color --help --version'
    elif [[ ! $choices ]]; then
        [[ $command == @(env|list|clean) ]] || _filedir
        [[ $command == doctor ]] && choices=$(_itt_top_pids)
        [[ $cword == 1 ]] && choices=$commands
    fi
    COMPREPLY+=($(compgen -W "$choices" -- "$cur"))
} &&
    complete -F _itt_top itt-top
