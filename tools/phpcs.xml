<?xml version="1.0"?>
<ruleset name="Lanepool">
    <description>PSR-12 for every PHP file.</description>

    <file>..</file>
    <exclude-pattern type="relative">^(target|vendor)/*</exclude-pattern>
    <!-- What phpize copies into the extension's folder. -->
    <exclude-pattern type="relative">^ffi/php/(build/*|run-tests\.php)</exclude-pattern>
    <arg name="extensions" value="php,inc"/>
    <arg value="s"/>

    <rule ref="PSR12"/>

    <!-- A stub declares several classes, in one file that gen_stub.php reads. -->
    <rule ref="PSR1.Classes.ClassDeclaration.MultipleClasses">
        <exclude-pattern>*.stub.php</exclude-pattern>
    </rule>
</ruleset>
