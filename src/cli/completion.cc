#include <fmt/ranges.h>

#include <regex>

#include "cli/commands.h"
#include "cli/console.h"
#include "core/text.h"

namespace pomona {
namespace {

struct Flag {
  std::string name;  // without its dashes
  std::string help;
  bool takes_value = false;
  std::string choices;  // with spaces between
};

std::vector<Flag> FlagsOf(const CLI::App& command) {
  std::vector<Flag> flags;
  for (const CLI::Option* option : command.get_options()) {
    if (option->get_lnames().empty()) continue;
    // CLI11 shows the members of a set only as text, such as "TEXT:{fp32,int8}".
    const std::string type = option->get_type_name();
    std::smatch members;
    std::regex_search(type, members, std::regex(R"(\{(.*)\})"));
    flags.push_back({option->get_lnames().front(), option->get_description(),
                     option->get_items_expected_max() > 0,
                     fmt::format("{}", fmt::join(SplitWords(members.str(1), ","), " "))});
  }
  return flags;
}

std::string ForBash(const CLI::App& app) {
  std::string names;
  std::string values;
  std::string options;
  for (const CLI::App* command : app.get_subcommands({})) {
    const std::string& name = command->get_name();
    names += " " + name;
    options += fmt::format("      {},*) words='", name);
    for (const Flag& flag : FlagsOf(*command)) {
      options += " --" + flag.name;
      if (!flag.choices.empty())
        values += fmt::format("    {},--{}) words='{}' ;;\n", name, flag.name, flag.choices);
    }
    options += "' ;;\n";
  }
  return fmt::format(R"sh(_pomona() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} place=${{COMP_WORDS[1]}},${{COMP_WORDS[COMP_CWORD - 1]}} words=
  case $place in
{}  esac
  if [[ $word == -* ]]; then
    case $place in
{}    esac
  fi
  ((COMP_CWORD > 1)) || words='{} --help --version'
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}}
complete -o default -F _pomona pomona
)sh",
                     values, options, names);
}

std::string ForFish(const CLI::App& app) {
  const auto quoted = [](const std::string& text) {
    return "'" + std::regex_replace(text, std::regex(R"(['\\])"), R"(\$&)") + "'";
  };
  std::string script;
  for (const CLI::App* command : app.get_subcommands({})) {
    script += fmt::format("complete -c pomona -f -n __fish_use_subcommand -a {} -d {}\n",
                          command->get_name(), quoted(command->get_description()));
    for (const Flag& flag : FlagsOf(*command)) {
      const std::string value =
          flag.choices.empty() ? (flag.takes_value ? " -r" : "") : " -x -a " + quoted(flag.choices);
      script +=
          fmt::format("complete -c pomona -n '__fish_seen_subcommand_from {}' -l {}{} -d {}\n",
                      command->get_name(), flag.name, value, quoted(flag.help));
    }
  }
  return script;
}

}  // namespace

Action DefineCompletion(CLI::App& command) {
  const auto shell = std::make_shared<std::string>();
  command.add_option("shell", *shell, "The shell to complete in")
      ->required()
      ->check(CLI::IsMember({"bash", "zsh", "fish"}));
  return [shell, &app = *command.get_parent()] {
    if (*shell == "zsh") PrintResult("autoload -Uz bashcompinit && bashcompinit\n");
    PrintResult(*shell == "fish" ? ForFish(app) : ForBash(app));
    return kSuccess;
  };
}

}  // namespace pomona
