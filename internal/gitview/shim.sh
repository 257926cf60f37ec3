# This script replaces git in the sandbox. It runs the real git on the filtered view of the current repository.
# The server prepends the variables git_program, views_dir, pipe_prefix and is_unconfined,
# and the functions find_view and list_work_trees to this script.

# parse_options sets directory, git_dir and subcommand from git's arguments.
parse_options() {
	directory=$(pwd -P)
	git_dir=${GIT_DIR-}
	subcommand=
	while [ $# -gt 0 ] && [ -z "$subcommand" ]; do
		case $1 in
		-C) directory=$(cd "$directory" && cd -P -- "${2:-.}" 2>/dev/null && pwd -P) || return ;;
		--git-dir) git_dir=${2-} ;;
		--git-dir=*) git_dir=${1#*=} ;;
		-*) ;;
		*) subcommand=$1 ;;
		esac
		case $#,$1 in
		1,*) shift ;;
		*,-C | *,-c | *,--git-dir | *,--work-tree | *,--namespace | *,--config-env) shift 2 ;;
		*) shift ;;
		esac
	done
}

# needs_view succeeds if the subcommand reads an existing repository. Without the sandbox, git may also change one.
needs_view() {
	case $is_unconfined,$subcommand in
	true,status | true,diff | true,log | true,show | true,blame | true,grep) ;;
	true,* | *,init | *,clone | *,version | *,) return 1 ;;
	esac
}

# find_repository sets view_index and work_tree, if the current repository has a view.
find_repository() {
	case $git_dir in
	'')
		while [ -n "$directory" ] && [ ! -e "$directory/.git" ]; do
			case $directory in
			/*) directory=${directory%/*} ;;
			*[/\\]*) directory=${directory%[/\\]*} ;; # a Windows path
			*) directory= ;;
			esac
		done
		find_view "$directory/.git"
		;;
	/* | ?:*) find_view "$git_dir" ;;
	*) find_view "$directory/$git_dir" ;;
	esac
}

if [ "$*" = skillmcp-repositories ]; then
	list_work_trees
	exit
fi

parse_options "$@" && needs_view && find_repository || exec "$git_program" "$@"

view_dir=$views_dir/$view_index
# Each request gets one reply, but concurrent commands may read each other's replies.
until [ -e "$view_dir/skillmcp-ready" ]; do
	echo "$view_index" >"$pipe_prefix-requests" && read -r failure <"$pipe_prefix-replies" || exit 128
	if [ -n "$failure" ]; then
		printf '%s\n' "$failure" >&2
		exit 128
	fi
done
if [ -e "$view_dir/skillmcp-error" ]; then
	cat "$view_dir/skillmcp-error" >&2
	exit 128
fi
if [ "$subcommand" = diff ] && [ -e "$view_dir/skillmcp-note" ]; then
	cat "$view_dir/skillmcp-note" >&2
fi
if [ -d "$view_dir/skillmcp-exec" ]; then
	export GIT_EXEC_PATH="$view_dir/skillmcp-exec"
fi
if [ -n "$git_dir" ]; then # Remove --git-dir, which would override GIT_DIR.
	previous=
	for argument; do
		shift
		case $previous,$argument in
		--git-dir,* | *,--git-dir=*) ;;
		*,--git-dir) [ "$git_dir" = "${1-}" ] || { set -- "$@" "$argument" && argument=; } ;;
		*) set -- "$@" "$argument" ;;
		esac
		previous=$argument
	done
fi
GIT_DIR=$view_dir GIT_WORK_TREE=${GIT_WORK_TREE:-$work_tree} exec "$git_program" "$@"
