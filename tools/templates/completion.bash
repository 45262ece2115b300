# shellcheck shell=bash
# Bash completion for plugsched.
_plugsched() {
  local options='@OPTIONS@' shipped='@SHIPPED@'
  local line=${COMP_LINE:0:COMP_POINT} verb=${COMP_WORDS[1]} words='' lead='' files=() entry
  # Bash splits words at "=", so the current word is taken from the whole line instead.
  local word=${line##* }
  if ((COMP_CWORD == 1)); then
    for entry in $options; do words+=" ${entry%%:*}"; done
  elif [[ $word == -* ]]; then
    for entry in $options; do [[ $entry != "$verb":* ]] || words+=" ${entry#*:}"; done
  elif [[ $word == cpusched=* || ${COMP_WORDS[COMP_CWORD - 1]} == --cpusched || $verb == list ]]; then
    word=${word#cpusched=}
    [[ $word != *,* ]] || lead=${word%,*},
    word=${word##*,}
    words=$("$1" list --format csv 2>/dev/null | sed '1d; s/,.*//')
    [[ $verb != run ]] || words+=' native'
    [[ $word != */* ]] || mapfile -t files < <(compgen -f -- "$word")
  else
    words="cpusched= $shipped"
    mapfile -t files < <(compgen -f -- "$word")
    if [[ $word == [[:alnum:]]*.* ]]; then
      words+=" $("$1" list "${word%%.*}" --format csv 2>/dev/null |
        sed -n 's/^\([^,]*\),tunable,\([[:alnum:]_.]*\),.*/\1.\2=/p')"
    fi
  fi
  mapfile -t COMPREPLY < <(compgen -P "$lead" -W "$words" -- "$word")
  COMPREPLY+=("${files[@]/#/$lead}")
  if [[ ${COMPREPLY[0]:-} == *= ]]; then compopt -o nospace 2>/dev/null; fi
  return 0
}
complete -o filenames -F _plugsched plugsched
