<?php

/* Prints what the stubs in the arguments declare, or with none, what the extension does. */

// phpcs:disable PSR1.Files.SideEffects
declare(strict_types=1);

$stubs = array_slice($argv, 1);
if ($stubs) {
    // What a stub has in place of a value that C supplies.
    define('UNKNOWN', 0);
    $load = function () use ($stubs): void {
        foreach ($stubs as $stub) {
            require_once $stub;
        }
    };
    spl_autoload_register($load);
    $load();
    $names = [...get_declared_classes(), ...get_declared_interfaces()];
    $classes = array_map(fn ($it) => new ReflectionClass($it), $names);
    $classes = array_filter($classes, fn ($it) => $it->isUserDefined());
    $functions = array_map(fn ($it) => new ReflectionFunction($it), get_defined_functions()['user']);
} else {
    $extension = new ReflectionExtension('lanepool');
    [$classes, $functions] = [$extension->getClasses(), $extension->getFunctions()];
}

$parameter = fn (ReflectionParameter $it): string => implode(' ', [
    ...array_map(fn ($attribute) => "#[{$attribute->getName()}]", $it->getAttributes()),
    $it->getType(),
    ($it->isPassedByReference() ? '&' : '') . ($it->isVariadic() ? '...' : '') . $it->name,
    $it->isDefaultValueAvailable() ? var_export($it->getDefaultValue(), true) : '',
]);
$signature = fn (ReflectionFunctionAbstract $it): string
    => "$it->name(" . implode(', ', array_map($parameter, $it->getParameters())) . "): {$it->getReturnType()}";
$modifiers = fn (Reflector $it): string => implode(' ', Reflection::getModifierNames($it->getModifiers()));

$lines = array_map($signature, $functions);
foreach ($classes as $class) {
    $name = $class->name;
    $kind = $class->isEnum() ? 'enum' : ($class->isInterface() ? 'interface' : "{$modifiers($class)} class");
    $ancestors = [...class_parents($name), ...class_implements($name)];
    sort($ancestors);
    $lines[] = "$name $kind < " . implode(', ', $ancestors);

    $own = fn (array $members): array => array_filter($members, fn ($it) => $it->class === $name);
    foreach ($own($class->getMethods()) as $it) {
        $lines[] = "$name::{$signature($it)} {$modifiers($it)}";
    }
    foreach ($own($class->getProperties()) as $it) {
        $lines[] = "$name::\$$it->name {$modifiers($it)} {$it->getType()}";
    }
    foreach ($own($class->getReflectionConstants()) as $it) {
        $lines[] = "$name::$it->name {$modifiers($it)} " . get_debug_type($it->getValue());
    }
}
sort($lines);
echo implode("\n", $lines), "\n";
