// From a kernel's text to its instructions. A function that it calls is copied in at the call.
#include <algorithm>
#include <map>
#include <unordered_map>

#include "tests/emulator/ptx/ptx.h"

namespace ptx {
namespace {

using Text = std::string_view;
using Words = std::vector<Text>;

constexpr size_t NOWHERE = Text::npos;

bool starts_with(Text text, Text prefix) {
    return text.substr(0, prefix.size()) == prefix;
}

// An instruction's operands have a fixed order, so its punctuation says nothing more.
Words words_of(Text text, Text separators = " \t\n,;{}[]()|=") {
    Words words;
    for (size_t at = 0; (at = text.find_first_not_of(separators, at)) != NOWHERE;) {
        words.push_back(text.substr(at, text.find_first_of(separators, at) - at));
        at += words.back().size();
    }
    return words;
}

int64_t number_of(Text word) {
    bool is_float = starts_with(word, "0f") || starts_with(word, "0d");
    return static_cast<int64_t>(
        strtoull(word.data() + (is_float ? 2 : 0), nullptr, is_float ? 16 : 0));
}

// Takes the next brace, label, ".loc" line, or statement up to its semicolon.
Text take_statement(Text &text) {
    for (;;) {
        text.remove_prefix(text.find_first_not_of(" \t\n"));
        if (!starts_with(text, "//")) {
            break;
        }
        text.remove_prefix(text.find('\n'));
    }
    bool is_line = starts_with(text, ".loc\t") || starts_with(text, ".loc ") || text[0] == '$';
    size_t size = text[0] == '{' || text[0] == '}' ? 1 : text.find(is_line ? '\n' : ';') + 1;
    Text statement = text.substr(0, size);
    text.remove_prefix(size);
    return statement;
}

// Without the modifiers that change nothing here: hints, and the usual or a looser rounding.
std::string plain_opcode(Text opcode) {
    static const Words idle = {"rn", "approx", "full", "ftz", "uni", "nc", "to", "volatile"};
    std::string plain;
    for (Text part : words_of(opcode, ".")) {
        if (std::find(idle.begin(), idle.end(), part) == idle.end()) {
            plain.append(plain.empty() ? "" : ".").append(part);
        }
    }
    return plain;
}

// Such as ".shared .align 4 .b8 terms[1024]", or ".param .b64 result".
struct Variable {
    Text name;
    size_t bytes;
    Words values;
};

Variable variable_of(const Words &words) {
    auto type = words.begin() + (words[1] == ".align" ? 3 : 1);
    size_t count = type + 2 < words.end() ? number_of(type[2]) : 1;
    return {type[1], count * number_of(type->substr(2)) / 8,
            Words(std::min(type + 3, words.end()), words.end())};
}

struct Name {
    int index;             // of the register that is it, or that holds its address
    bool is_local = false; // a variable in each thread's own memory
};

using Scope = std::unordered_map<Text, Name>;

struct Function {
    Text head, body; // the body starts at its brace, and runs on to the module's end
};

class Parser {
  public:
    Parser(Text module, const std::string &entry) {
        kernel.module = module;
        kernel.first_registers.resize(FIRST_ORDINARY);
        globals = {{"%tid.x", {THREAD_INDEX}}, {"%ctaid.x", {BLOCK_INDEX}}};
        Function function = find_function(entry);
        Text head = function.head.substr(function.head.find(".param"));
        Variable parameter = variable_of(words_of(head.substr(0, head.find(')'))));
        kernel.parameter_bytes = parameter.bytes;
        add_function(function.body, {{parameter.name, {constant(0)}}});
        kernel.code.emplace_back().flow = Flow::EXIT;
    }

    Kernel kernel;

  private:
    // One function, or one copy of it.
    struct Frame {
        std::vector<Scope> scopes;
        std::unordered_map<Text, size_t> labels;
        std::vector<std::pair<size_t, Text>> branches;
    };

    Scope globals;
    std::map<int64_t, int> constants;
    size_t local_bytes = 0;
    int file = 0, line = 0;

    // A function may be declared before it is defined, and only there is its name followed by "(".
    Function find_function(Text name) const {
        Text module = kernel.module;
        size_t at = module.find(" " + std::string(name) + "(");
        if (at == NOWHERE) {
            throw Fault{"the module's PTX has no " + std::string(name)};
        }
        size_t start = module.rfind('\n', at);
        size_t brace = module.find('{', at);
        return {module.substr(start, brace - start), module.substr(brace)};
    }

    int new_register() {
        kernel.first_registers.emplace_back();
        return static_cast<int>(kernel.first_registers.size()) - 1;
    }

    int constant(int64_t value) {
        auto [found, is_new] = constants.try_emplace(value);
        if (is_new) {
            found->second = new_register();
            for (int lane = 0; lane < LANES; lane++) {
                kernel.first_registers.back().set(lane, value);
            }
        }
        return found->second;
    }

    Name declare(const Words &words) {
        const Variable variable = variable_of(words);
        if (words[0] == ".shared") {
            kernel.shared.push_back({std::vector<char>(variable.bytes),
                                     std::vector<History>((variable.bytes + 3) / 4)});
            return {constant(static_cast<int64_t>(kernel.shared.size()) << SHARED_SHIFT)};
        }
        if (words[0] == ".global") {
            std::vector<char> &table = kernel.tables.emplace_back(variable.bytes);
            std::transform(variable.values.begin(), variable.values.end(), table.begin(),
                           number_of);
            return {constant(reinterpret_cast<int64_t>(table.data()))};
        }
        size_t address = local_bytes;
        local_bytes += (variable.bytes + 15) / 16 * 16;
        return {constant(static_cast<int64_t>(address)), true};
    }

    Name declare_from_module(Text name) {
        Text module = kernel.module;
        size_t at = module.find(" " + std::string(name) + "[");
        if (at == NOWHERE) {
            throw Fault{"the emulator does not know " + std::string(name)};
        }
        Text text = module.substr(module.rfind('\n', at));
        return declare(words_of(take_statement(text)));
    }

    // Registers are numbered, as in %r12, and get their places as they are met.
    Name look_up(Frame &frame, Text word) {
        if (isdigit(word[0]) || word[0] == '-') {
            return {constant(number_of(word))};
        }
        for (auto scope = frame.scopes.rbegin(); scope != frame.scopes.rend(); ++scope) {
            if (auto found = scope->find(word); found != scope->end()) {
                return found->second;
            }
        }
        if (word[0] == '%' && isdigit(word.back())) {
            return frame.scopes.front()[word] = {new_register()};
        }
        if (!globals.count(word)) {
            globals[word] = declare_from_module(word);
        }
        return globals[word];
    }

    void add_directive(Frame &frame, const Words &words) {
        if (words[0] == ".loc") {
            file = static_cast<int>(number_of(words[1]));
            line = static_cast<int>(number_of(words[2]));
        } else if (words[0] == ".reg") {
            for (size_t i = 2; i < words.size(); i++) {
                frame.scopes.back()[words[i]] = {new_register()};
            }
        } else if (words[0] != ".pragma") {
            frame.scopes.back()[variable_of(words).name] = declare(words);
        }
    }

    // "call (result), name, (arguments)": the function's own names for those stand for the
    // caller's.
    void add_call(Frame &frame, Words words) {
        auto name = words.begin() + (starts_with(words[0], "retval") ? 1 : 0);
        Function function = find_function(*name);
        words.erase(name);
        Scope parameters;
        for (Text declaration : words_of(function.head, "(,)")) {
            if (Words parts = words_of(declaration); !parts.empty() && parts[0] == ".param") {
                Name given = look_up(frame, words.at(parameters.size()));
                parameters[variable_of(parts).name] = given;
            }
        }
        add_function(function.body, parameters);
    }

    void add_operands(Instruction &instruction, std::string opcode, Frame &frame,
                      const Words &words) {
        for (size_t i = 0; i < words.size() && i < std::size(instruction.operands); i++) {
            size_t plus = words[i].find('+');
            if (plus != NOWHERE) {
                instruction.offset = number_of(words[i].substr(plus + 1));
            }
            Name name = look_up(frame, words[i].substr(0, plus));
            instruction.operands[i] = name.index;
            if (size_t at = opcode.find(".param"); name.is_local && at != NOWHERE) {
                opcode.replace(at, strlen(".param"), ".local");
            }
        }
        if (opcode == "mov.b64" && words.size() == 3) {
            opcode = instruction.text.find('{') < instruction.text.find(',') ? "unpack" : "pack";
        }
        instruction.is_wide = !words.empty() && starts_with(words[0], "%rd");
        instruction.meaning = memory_meaning(opcode);
        if (!instruction.meaning) {
            instruction.meaning = arithmetic_meaning(opcode);
        }
    }

    void add_instruction(Frame &frame, Text statement, Words words) {
        Instruction instruction;
        instruction.text = statement;
        instruction.file = file;
        instruction.line = line;
        if (words[0][0] == '@') {
            instruction.negated = words[0][1] == '!';
            instruction.guard = look_up(frame, words[0].substr(words[0].find('%'))).index;
            words.erase(words.begin());
        }
        const std::string opcode = plain_opcode(words[0]);
        words.erase(words.begin());
        if (opcode == "call" && instruction.guard < 0) {
            add_call(frame, words);
            return;
        }
        if (opcode == "bra" || opcode == "ret") {
            instruction.flow = Flow::BRANCH;
            frame.branches.emplace_back(kernel.code.size(), opcode == "ret" ? "" : words[0]);
        } else if (opcode == "bar.sync") {
            instruction.flow = Flow::BLOCK_BARRIER;
        } else if (opcode == "bar.warp.sync" && words[0] == "-1") {
            instruction.flow = Flow::WARP_BARRIER;
        } else {
            instruction.flow = starts_with(opcode, "shfl") ? Flow::SHUFFLE : Flow::NEXT;
            add_operands(instruction, opcode, frame, words);
        }
        kernel.code.push_back(instruction);
    }

    void add_function(Text body, const Scope &parameters) {
        Frame frame;
        frame.scopes = {parameters};
        do {
            Text statement = take_statement(body);
            if (statement == "{") {
                frame.scopes.emplace_back();
            } else if (statement == "}") {
                frame.scopes.pop_back();
            } else if (statement[0] == '$') {
                frame.labels[statement.substr(0, statement.find(':'))] = kernel.code.size();
            } else if (statement[0] == '.') {
                add_directive(frame, words_of(statement));
            } else {
                add_instruction(frame, statement, words_of(statement));
            }
        } while (frame.scopes.size() > 1);
        frame.labels[""] = kernel.code.size();
        for (auto [at, label] : frame.branches) {
            kernel.code[at].offset = static_cast<int64_t>(frame.labels.at(label));
        }
    }
};

} // namespace

Kernel parse(Text module, const std::string &entry) {
    return std::move(Parser(module, entry).kernel);
}

std::string place_of(const Kernel &kernel, const Instruction &instruction) {
    std::string place;
    size_t at = kernel.module.find(".file\t" + std::to_string(instruction.file) + " ");
    if (at != NOWHERE) {
        Text path = words_of(kernel.module.substr(at, kernel.module.find('\n', at) - at), "\"")[1];
        place.append(path.substr(path.rfind('/') + 1))
            .append(":" + std::to_string(instruction.line) + ",");
    }
    for (Text word : words_of(instruction.text, " \t\n;")) {
        place.append(" ").append(word);
    }
    return place;
}

} // namespace ptx
